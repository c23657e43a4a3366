"""File systems that refuse locks, each with an errno of its own."""

import errno
import fcntl
import hashlib
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import runs
import shardsmith
from shardsmith.core import lock
from shardsmith.orchestration import saved_jobs
from shardsmith.storage.copies import Copies

CRAY = 524
ROWS = np.arange(120 * 500, dtype=np.int32).reshape(120, 500)


def refusing(number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    return refuse


@pytest.fixture(autouse=True)
def no_locks(request, monkeypatch):
    for name in "flock", "lockf":
        monkeypatch.setattr(fcntl, name, refusing(getattr(request, "param", CRAY)))


def holding(copies, content, downloads=None):
    def download():
        (downloads if downloads is not None else []).append(content)
        return [content]

    return copies.holding(hashlib.sha256(content).hexdigest(), len(content), download)


@pytest.mark.parametrize("no_locks", [CRAY, errno.ENOLCK, errno.ENOSYS, errno.EINVAL], indirect=True)
def test_a_writer_and_cluster_jobs_do_without(tmp_path):
    with lock.exclusive(tmp_path) as is_held:
        assert not is_held
    with shardsmith.Writer(tmp_path, "npz") as writer:
        writer.write({"tokens": ROWS})
    assert len(shardsmith.open(tmp_path)) == len(ROWS)
    saved = saved_jobs.save(saved_jobs.new_folder(tmp_path), {}, {"job": 7}, tmp_path)
    assert saved_jobs.SavedJobs(saved).get("job") == 7
    saved_jobs.retire(tmp_path)
    assert not saved_jobs.any_left(tmp_path)


@pytest.mark.parametrize("format", runs.ID_FORMATS)
def test_threads_read_from_s3_through_a_cache_that_holds_nothing(s3, tmp_path, format):
    url = s3.url()
    with shardsmith.Writer(url, format, shard_size="60KB") as writer:
        writer.write({"tokens": ROWS})
    data, numbers = shardsmith.open(url, cache_dir=tmp_path, cache_size="1KB"), np.arange(0, 1000, 37) % len(ROWS)
    with ThreadPoolExecutor(3) as threads:
        assert (
            np.stack([record["tokens"] for record in threads.map(data.__getitem__, numbers)]) == ROWS[numbers]
        ).all()
    assert not [path for path in tmp_path.iterdir() if path.suffix]


def test_the_cache_reuses_copies_and_removes_the_oldest_that_is_not_in_use(tmp_path):
    copies, downloads = Copies(tmp_path, 30), []
    a, b, c, d = (letter * 10 for letter in (b"a", b"b", b"c", b"d"))
    with holding(copies, a, downloads) as held:
        for age, content in enumerate([b, c, b, d]):
            with holding(copies, content, downloads) as path:
                os.utime(path, (age, age))
        assert held.read_bytes() == a
    assert downloads == [a, b, c, d]
    assert sorted(path.read_bytes() for path in tmp_path.iterdir()) == [a, b, d]


def test_damage_is_not_cached_and_a_truncated_copy_is_replaced(tmp_path):
    copies, name = Copies(tmp_path), "shardsmith-" + hashlib.sha256(b"good").hexdigest()
    with copies.holding(name, 4, lambda: [b"evil"]) as path:
        assert path is None
    assert not list(tmp_path.iterdir())
    (tmp_path / name).write_bytes(b"go")
    with holding(copies, b"good") as path:
        assert path.read_bytes() == (tmp_path / name).read_bytes() == b"good"


def test_what_a_killed_reader_left_is_removed_in_time(tmp_path):
    old, recent = (tmp_path / f"shardsmith-{digit * 64}.{digit * 16}.held" for digit in "01")
    for path in old, recent:
        path.write_bytes(b"left")
    os.utime(old, (0, 0))
    with holding(Copies(tmp_path, 1), b"new"):
        assert recent.exists() and not old.exists()


def test_reading_needs_no_hard_links_either(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "link", refusing(errno.EPERM))
    with holding(Copies(tmp_path), b"content") as path:
        assert path.read_bytes() == b"content"
    assert not list(tmp_path.iterdir())
