"""Only what we wrote is deleted, and no clean-up follows a link."""

import json
import os
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from storage_cases import contents, prepare

import runs
import shardsmith
from shardsmith.core import notices
from shardsmith.dataset import index, journal, waiting
from shardsmith.dataset.removal import remove_data_set
from shardsmith.engine.cache import Cache
from shardsmith.storage.base import described
from shardsmith.storage.copies import Copies
from shardsmith.storage.locations import at

LIKE_OURS = "0123456789abcdef0123.pack.log", f"shardsmith-{'0' * 24}"


def write(output, first=0):
    with shardsmith.Writer(output) as writer:
        writer.write({"label": np.arange(first, first + 9)})


def put(folder, *names):
    for name in names:
        runs.write(folder / name, b"mine")
    return {folder / name for name in names}


def are_kept(paths):
    return all(path.read_bytes() == b"mine" for path in paths)


@pytest.fixture
def other_disk(tmp_path):
    runs.require(os.path.isdir("/dev/shm") and os.stat("/dev/shm").st_dev != tmp_path.stat().st_dev, "a second disk")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.mark.parametrize("name", ["logs", "tmp", "cache/encode", "cache/mine", "cache/train/0123456789abcdef0123"])
def test_a_linked_folder_is_not_emptied(tmp_path, name):
    mine, link = put(tmp_path / "mine", "notes.txt", "deep/er.txt", *LIKE_OURS), tmp_path / "out/.shardsmith" / name
    link.parent.mkdir(parents=True)
    link.symlink_to(tmp_path / "mine")
    write(tmp_path / "out")
    Cache(str(tmp_path / "out")).prune(live=())
    assert are_kept(mine)


@pytest.mark.parametrize("name", ["waiting", "claims", "notices", "submitted", "targets"])
def test_a_folder_that_must_be_cleared_cannot_be_a_link(tmp_path, name):
    mine = put(tmp_path / "mine", "notes.txt", *LIKE_OURS)
    (tmp_path / "out/.shardsmith").mkdir(parents=True)
    (tmp_path / "out/.shardsmith" / name).symlink_to(tmp_path / "mine")
    notices.clear(tmp_path / "out")
    with pytest.raises(shardsmith.ShardsmithError, match=f"{name}: is a link"):
        write(tmp_path / "out")
    assert are_kept(mine)


@pytest.mark.parametrize("linked", [".shardsmith", ".shardsmith/cache"])
def test_a_scratch_disk_with_files_of_the_user(tmp_path, other_disk, finished, linked):
    prepare(tmp_path)
    output = tmp_path / "results"
    (output / linked).parent.mkdir(parents=True)
    (output / linked).symlink_to(other_disk)
    folders = ".", "logs", "tmp", "waiting", "claims", "notices", "submitted", "cache", "cache/encode", "cache/mine"
    mine = put(output / ".shardsmith", "logs/index.log", *(f"{folder}/notes.txt" for folder in folders))
    runs.run(tmp_path)
    assert contents(output) == contents(finished / "results")
    (tmp_path / "data/b.jsonl").unlink()
    assert runs.run(tmp_path).jobs == {"index": 1}
    assert len(list(output.glob("train/npz/*"))) == len(list(output.glob(".shardsmith/cache/encode/*.arrow"))) == 1
    runs.run(tmp_path, None, "--delete-all-output")
    left = {Path(folder, name) for folder, _, names in os.walk(output, followlinks=True) for name in names}
    assert are_kept(mine) and left == mine | {output / ".shardsmith/lock"}


@pytest.mark.parametrize("path", ["linked/notes.txt", ".shardsmith/notes.txt", "../mine/notes.txt"])
@pytest.mark.parametrize("act", [lambda output: write(output, 5), lambda output: remove_data_set(at(output))])
def test_an_index_that_lists_a_file_elsewhere(tmp_path, path, act):
    mine, output = put(tmp_path / "mine", "notes.txt"), tmp_path / "out"
    output.mkdir()
    for name in "linked", ".shardsmith":
        (output / name).symlink_to(tmp_path / "mine")
    write(output)
    listed = index.read_earlier(output)
    (output / index.NAME).write_bytes(index.encode(listed._replace(notes={**listed.notes, "extras": [path]})))
    if path.startswith("linked"):
        before = contents(output)
        with pytest.raises(shardsmith.ShardsmithError, match="linked: is a link"):
            act(output)
        assert contents(output) == before
    else:
        act(output)
    assert are_kept(mine)


@pytest.mark.parametrize("key", ["manifest", "markers", "outdated"])
def test_a_journal_that_names_a_file_elsewhere(tmp_path, key):
    mine, output = put(tmp_path, "notes.txt"), tmp_path / "out"
    write(output)
    theirs = described("../notes.txt" if key == "manifest" else "manifest.json", b"theirs")
    runs.write(output / waiting.copy_of(theirs)["path"], b"theirs")
    planned = asdict(journal.Journal([], [], [], [], theirs)) | ({} if key == "manifest" else {key: ["../notes.txt"]})
    (output / journal.NAME).write_text(json.dumps(planned))
    write(output, 5)
    assert are_kept(mine) and shardsmith.open(output)[0]["label"] == 5


def test_downloads_make_no_room_among_other_files_that_are_named_by_checksums(tmp_path):
    mine = put(tmp_path, described("", b"mine")["sha256"])
    with Copies(tmp_path, 1).holding(described("", b"shard")["sha256"], 5, lambda: [b"shard"]) as path:
        assert path.read_bytes() == b"shard"
    assert are_kept(mine)


def test_the_drafts_of_a_killed_run_are_removed(tmp_path):
    """A copy from another disk is drafted beside its target."""
    work = tmp_path / "out/.shardsmith"
    drafts = put(
        work,
        f"tmp/shardsmith-{'a' * 24}",
        f"tmp/shardsmith-{'b' * 24}/0.npz",
        f"tmp/{LIKE_OURS[1]}",
        f"waiting/{LIKE_OURS[1]}",
    )
    mine = put(tmp_path / "out", "a" * 24, ".shardsmith/tmp/notes.txt")
    write(tmp_path / "out")
    assert are_kept(mine) and not any(map(Path.exists, drafts))
