"""The file whose header is written last, on file systems with and without direct writes."""

import errno
import hashlib
import os
import random
import resource
from contextlib import closing

import pytest

from shardsmith.formats import disk, headed

SEGMENT, HEADER = 8192, b"header" * 20


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(headed, "SEGMENT", SEGMENT)
    monkeypatch.setattr(disk, "SPOOL_MEMORY", 3 * SEGMENT)


def written(path, body):
    with closing(headed.HeadedFile(path, len(HEADER))) as file:
        for start in range(0, len(body), 11_111):
            file.add(body[start : start + 11_111])
        return file.finish(HEADER)


@pytest.mark.parametrize("way", ["direct", "no flag", "misaligned"])
@pytest.mark.parametrize("size", [len(HEADER), 5000, *(n * SEGMENT + d for n in (1, 2, 3, 12) for d in (-1, 0, 1))])
def test_content_and_checksum(way, size, tmp_path, monkeypatch):
    if way == "no flag":
        monkeypatch.delattr(os, "O_DIRECT", raising=False)
    elif way == "misaligned":  # The kernel then refuses the direct writes.
        monkeypatch.setattr(headed, "_ALIGNMENT", 1)
        monkeypatch.setattr(headed, "SEGMENT", SEGMENT + 1)
    content = HEADER + random.Random(size).randbytes(size - len(HEADER))
    draft = written(tmp_path / "file", content[len(HEADER) :])
    assert draft.path.read_bytes() == content
    assert (draft.bytes, draft.sha256) == (size, hashlib.sha256(content).hexdigest())


def test_a_write_that_fails_in_the_background_is_raised(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 * SEGMENT + 100, limits[1]))
    try:
        with pytest.raises(OSError) as caught:
            written(tmp_path / "file", bytes(5 * SEGMENT))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.errno == errno.EFBIG
