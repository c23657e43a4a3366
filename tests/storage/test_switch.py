"""A process is killed at every step of packing and publishing. Readers get one whole data set, or a clear error."""

import multiprocessing
import os
import shutil
import signal
import sys
import threading
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from storage_cases import contents, objects

import shardsmith
from shardsmith import ShardsmithError, formats
from shardsmith.core.counts import Counts
from shardsmith.dataset import checks, shards, switch
from shardsmith.dataset.accounts import PackedPart, Size
from shardsmith.dataset.publish import has_leftovers, publish
from shardsmith.dataset.removal import remove_data_set
from shardsmith.storage import s3 as client
from shardsmith.storage.bucket import Bucket
from shardsmith.storage.locations import at

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

OLD = (
    {"parquet": {}, "mds": {}, "lmdb": {"merge": True}, "npz": {}},
    [0, 1, 2],
    {"tokenizer/tokenizer.model": "old model"},
)
NEW = {"parquet": {}, "mds": {}, "lmdb": {"merge": True}}, [0, 3, 4], {"tokenizer/tokenizer.json": "new model"}


def changes_a_file(event, arguments):
    is_draft = "/.shardsmith/tmp/" in str(arguments[1 if event == "os.rename" else 0]) if arguments else False
    return event in ("os.rename", "os.remove", "os.rmdir") and os.path.isabs(arguments[0]) and not is_draft


def changes_an_object(event, arguments):
    is_request = event == "http.client.send" and isinstance(arguments[1], bytes)
    return is_request and arguments[1].startswith((b"PUT /", b"POST /", b"DELETE /"))


def is_killed(work, is_step, fatal):
    """Run `work` in a process that gets SIGKILL just before its step number `fatal`, if it has so many."""

    def child():
        steps, lock = count(), threading.Lock()

        def hook(event, arguments):
            if event.startswith(("os.", "http.")) and is_step(event, arguments):
                with lock:
                    if next(steps) == fatal:
                        os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(hook)
        work()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return bool(process.exitcode)


def make(output, originals, chosen, values, extras):
    """A shard of one record for each value."""
    blocks = [pa.record_batch({"tokens": [[value]]}) for value in values]
    schema, parts = blocks[0].schema, []
    merging = [name for name in chosen if formats.merges(name, chosen[name])]
    for block in blocks:
        packed = {
            name: shards.pack([block], schema, name, options, output, "train", "part", "id")
            for name, options in chosen.items()
            if name not in merging
        }
        parts.append(PackedPart("train", "a", Counts(1), Size(1, 1), packed))
    merged = {name: shards.pack_merged(blocks, schema, name, chosen[name], output, "train") for name in merging}
    for text in extras.values():
        (originals / text).write_text(text)
    files = {path: originals / text for path, text in extras.items()}
    publish(output, parts, schema, chosen, {}, {"train": merged}, files)


def test_in_a_folder(tmp_path):
    make(tmp_path / "old", tmp_path, *OLD)
    make(tmp_path / "new", tmp_path, *NEW)
    old, new, seen = contents(tmp_path / "old"), contents(tmp_path / "new"), []
    for fatal in count():
        output = shutil.copytree(tmp_path / "old", tmp_path / str(fatal))
        if not is_killed(lambda: make(output, tmp_path, *NEW), changes_a_file, fatal):  # noqa: B023
            break
        found = contents(output)
        seen.append("old" if found == old else "new" if found == new else "switch")
        if seen[-1] == "switch":
            with pytest.raises(ShardsmithError, match="the next one completes the switch"):
                shardsmith.open(output)
            require_whole_or_unreadable(output, found, old, new)
            resumed = shutil.copytree(output, tmp_path / "resumed")
            switch.resume(at(resumed))
            assert contents(resumed) == new
            shutil.rmtree(resumed)
        # The next run may be of either config.
        config, expected = (OLD, old) if fatal % 2 else (NEW, new)
        make(output, tmp_path, *config)
        assert contents(output) == expected and not has_leftovers(at(output))
    assert contents(output) == new
    assert seen == sorted(seen, key=["old", "switch", "new"].index) and seen.count("switch") > 10 < seen.count("old")


def require_whole_or_unreadable(output, found, old, new):
    """For readers that never look at the manifest."""
    try:
        values = sorted(value for (value,) in pq.read_table(output / "train/parquet")["tokens"].to_pylist())
    except pa.ArrowInvalid as error:
        assert "INCOMPLETE.parquet" in str(error)
    else:
        assert values in (OLD[1], NEW[1])
    if listing := found.get("train/mds/index.json"):
        (whole,) = (files for files in (old, new) if files["train/mds/index.json"] == listing)
        assert {path for path in whole if "/mds/" in path} <= found.keys()


def write(where, first, split="train", **options):
    with shardsmith.Writer(where, split=split, shard_size=8, **options) as writer:
        writer.write({"tokens": np.arange(first, first + 4, dtype=np.int32).reshape(2, 2)})


def first_id(where):
    assert not checks.check(at(where)).faults
    return shardsmith.open(where)[0]["tokens"][0]


@pytest.mark.parametrize("options", [{"format": "mds"}, {"format": "lmdb", "merge": True}], ids=["mds", "merged"])
def test_a_writer_on_s3(s3, tmp_path, monkeypatch, options):
    """Its local files die with it, so the next Writer completes the switch from what is in the bucket."""
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    seen = []
    for fatal in count():
        write(url := s3.url(), 0, **options)
        old = objects(s3, url)
        if not is_killed(lambda: write(url, 100, **options), changes_an_object, fatal):
            break
        found = objects(s3, url)
        seen.append("old" if old.items() <= found.items() else "new" if "manifest.json" in found else "switch")
        if seen[-1] == "switch":
            with pytest.raises(ShardsmithError, match="the next one completes the switch"):
                shardsmith.open(url)
            shardsmith.Writer(url, split="test", **options).abort()
        assert first_id(url) == (0 if seen[-1] == "old" else 100)
        write(url, 0, **options)
        assert s3.objects(url) == old
    assert seen == sorted(seen, key=["old", "switch", "new"].index) and len(set(seen)) == 3


def test_a_large_object_is_copied_before_the_switch(s3, relay, monkeypatch):
    write(url := s3.url(), 0, format="lmdb", merge=True)
    monkeypatch.setattr(client, "ONE_REQUEST", 5 << 20)
    monkeypatch.setattr(client, "PART", 5 << 20)
    ids = np.arange(3 << 20, dtype=np.int32).reshape(3, -1)
    relay.requests.clear()
    with shardsmith.Writer(url, "lmdb", merge=True) as writer:
        writer.write({"tokens": ids})
    changes = [request for request in relay.requests if not request.startswith(("GET", "HEAD"))]
    start = next(place for place, request in enumerate(changes) if request.endswith("/manifest.json"))
    assert sum("data.mdb?" in request and "partNumber" in request for request in changes[:start]) == 3
    assert [request.split()[0] for request in changes[start:] if "data.mdb" in request] == ["POST"]
    assert np.array_equal([record["tokens"] for record in shardsmith.open(url)], ids)


@pytest.mark.parametrize("place", ["folder", "s3"])
def test_removal_takes_all_that_is_ours_and_nothing_else(tmp_path, request, place):
    s3 = request.getfixturevalue("s3") if place == "s3" else None
    output = s3.url() if s3 else tmp_path / "out"

    def storage():
        return Bucket(output, tmp_path / "local") if s3 else at(output)

    def everything():
        if s3:
            return set(s3.objects(output))
        return {str(path.relative_to(output)) for path in output.rglob("*") if path.is_file()}

    make(storage(), tmp_path, *OLD)
    block = pa.record_batch({"tokens": [[9]]})
    shards.pack([block], block.schema, "npz", {}, storage(), "test", "unpublished", "id")
    shards.pack_merged([block], block.schema, "lmdb", {"merge": True}, storage(), "train")
    theirs = {"train/mds/mine.mds", "tokenizer/notes.txt", "report.html"}
    for path in theirs:
        s3.put(f"{output}/{path}", b"mine") if s3 else (output / path).write_text("mine")
    before = everything()
    expected = sorted(f"{output}/{path}" for path in before - theirs if not path.startswith(".shardsmith/claim"))
    assert sorted(remove_data_set(storage(), dry_run=True)) == expected and everything() == before
    assert sorted(remove_data_set(storage())) == expected and everything() == theirs
    assert remove_data_set(storage()) == []
