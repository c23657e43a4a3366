"""Keeps the entries of tars that are slow to list, since each run lists its input anew."""

import json
import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from shardsmith.core.files import fingerprint, users_cache
from shardsmith.sources.base import Stamp
from shardsmith.sources.listing.archives import entries
from shardsmith.sources.listing.archives.entries import Entry

VERSION = 1
SLOW_SECONDS = 0.05


@lru_cache(1)
def entries_of(archive: Stamp) -> list[Entry]:
    """A listing that cannot be read or saved is simply made again."""
    path, size, version = archive
    name = fingerprint(VERSION, path if "://" in path else os.path.abspath(path), size, version)
    saved = users_cache() / "listings" / f"{name}.json"
    with suppress(OSError, ValueError, TypeError):
        return [Entry(*fields) for fields in json.loads(saved.read_bytes())]
    start = time.monotonic()
    listed = entries.of(archive)
    if time.monotonic() - start > SLOW_SECONDS:
        with suppress(OSError):
            saved.parent.mkdir(parents=True, exist_ok=True)
            (draft := Path(f"{saved}.{os.urandom(8).hex()}")).write_text(json.dumps(listed))
            draft.replace(saved)
    return listed
