"""The checksums of the files in the cache, which may have decayed or been torn by a power loss. Cheap to import.

A finished job or task leaves a record of its files' checksums. A spec names every file of the cache that its job
reads, itself or through a listing, so those are checked before the job starts on it. A large file is checked once in
a run, however many jobs read it.
"""

import hashlib
import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import xxhash

from shardsmith.core import cleanup, once, serial
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import canonical, sha256_of, write_whole
from shardsmith.engine.cache import DIGESTS, Cache, folders, job_id
from shardsmith.engine.rules import RULES
from shardsmith.engine.specs import Listing

_NOTES = "lines", "rejected", "families"
"""The folders of the files that a result names, and on which the hold-out and `rejected.jsonl` depend."""
_NAME = re.compile(r'"\w+/[0-9a-f]{20}(?:\.(?:[^"\\/]|\\.)*)?"')
_SHA256 = "sha256:"
_SMALL = 1 << 18
"""A smaller file is hashed more quickly than jobs could agree on who does it."""
_LARGE, _FRESH_SECONDS = 1 << 24, 600
"""A large file that this run has just written is not read back, since that would check only the page cache."""


class _Record(NamedTuple):
    run: str | None
    files: dict[str, str]


def names_in(text: str) -> list[str]:
    """The files, folders and stems of the cache that some JSON names."""
    names = map(json.loads, dict.fromkeys(_NAME.findall(text)))
    return [name for name in names if (folder := name.partition("/")[0]) in RULES or folder in _NOTES]


def notes_in(text: str) -> list[str]:
    return [name for name in names_in(text) if name.partition("/")[0] in _NOTES]


def record_file(name: str) -> str:
    return f"{DIGESTS}/{_id_of(name)}.json"


class Checksums:
    def __init__(self, cache: Cache) -> None:
        self._root, self._output = cache.root, cache.output
        self._required: set[str] = set()

    def record(self, names: list[str], sha256s: Mapping[str, str] | None = None) -> None:
        """For the files and folders of one job or task. Those with a known SHA-256 are not read."""
        files = {name: _SHA256 + sha256 for name, sha256 in (sha256s or {}).items()}
        for path in (self._root / name for name in names if name not in files):
            for file in filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]:
                files[file.relative_to(self._root).as_posix()] = _xxh3_of(file)
        content = canonical([once.current_run(), files]).encode()
        write_whole(self._root / record_file(names[0]), content, self._output)

    def is_from_this_run(self, name: str) -> bool:
        return self._is_of_this_run(self._record(name))

    def is_sound(self, name: str, waits: bool = True) -> bool:
        return not self._damaged_files(name, waits)

    def require_inputs_of(self, spec: object) -> None:
        self.require(names_in(serial.dumps(spec)))

    def require(self, names: list[str]) -> None:
        """Raise if any is damaged, and see to it that the next run makes them again."""
        if damaged := self._damage(names):
            count = self.discard_damage(damaged)
            others = f", with the damaged files of {count - 1:,} other job{'s' * (count > 2)}" * (count > 1)
            raise ShardsmithError(
                f"{self._root / damaged[0]}: was damaged in the cache, and is now removed{others}. "
                "Run again to have it remade."
            )

    def discard_damage(self, known: Iterable[str] = ()) -> int:
        """Damage seldom comes alone, so the whole cache is searched. Returns how many jobs and tasks it has hit."""
        ids = set(map(_id_of, known))
        for name in (f"{DIGESTS}/{path.name}" for path in cleanup.listed(self._root / DIGESTS, cleanup.BY_ID)):
            record = self._record(name)
            present = (file for file in record.files if (self._root / file).exists())  # An unpacked copy may be gone.
            if not (record.files and all(self._matches(file, record, waits=True) for file in present)):
                ids.add(_id_of(name))
        damaged = len(ids)
        # While a listing exists, Snakemake may not look at the jobs behind it.
        for name in (f"listing/{path.name}" for path in cleanup.listed(self._root / "listing", cleanup.BY_ID)):
            if (listed := self._listed(name)) is None or not ids.isdisjoint(map(_id_of, listed)):
                ids.add(_id_of(name))
        found = (path for folder in folders() for path in cleanup.listed(self._root / folder, cleanup.BY_ID))
        cleanup.remove([path for path in found if path.name[:20] in ids])
        return damaged

    def _damage(self, names: list[str]) -> list[str]:
        names = [name for name in names if name not in self._required]
        self._required.update(names)
        listings, files = list[str](), list[str]()
        for name in names:
            (listings if name.startswith("listing/") else files).append(name)
        # What another job is checking is put off, so that jobs which start together share the work.
        doubtful = [name for name in files if not self.is_sound(name, waits=False)]
        damaged = [file for name in doubtful for file in self._damaged_files(name, waits=True)]
        return damaged + [file for name in listings for file in self._damage_through(name)]

    def _damage_through(self, listing: str) -> list[str]:
        if once.has_passed(self._output, listing):
            return []
        if (listed := self._listed(listing)) is None:
            return [listing]
        if not (damaged := self._damage(listed)):
            once.passes(self._output, listing, lambda: True)
        return damaged

    def _listed(self, listing: str) -> list[str] | None:
        """None if it is damaged. A listing needs no record, as its id is the fingerprint of its content."""
        with suppress(FileNotFoundError, ValueError, TypeError):
            text = (self._root / listing).read_text()
            if job_id("listing", Listing(serial.loads(text))) == _id_of(listing):
                return names_in(text)
        return None

    def _damaged_files(self, name: str, waits: bool) -> list[str]:
        record = self._record(name)
        if not (files := [file for file in record.files if file == name or file.startswith((f"{name}.", f"{name}/"))]):
            # An input of the user's may have a name like ours.
            return [name] if any((self._root / candidate).exists() for candidate in (name, record_file(name))) else []
        damaged = [file for file in files if not self._matches(file, record, waits)]
        return damaged or [file for note in self._notes_of(files) for file in self._damaged_files(note, waits)]

    def _notes_of(self, files: list[str]) -> Iterator[str]:
        for file in files:
            if file.endswith(f"/{_id_of(file)}.json"):
                yield from notes_in((self._root / file).read_text())

    def _record(self, name: str) -> _Record:
        """One that is damaged lists no files."""
        with suppress(FileNotFoundError, ValueError, TypeError, AttributeError):
            run, files = json.loads((self._root / record_file(name)).read_bytes())
            if all(isinstance(digest, str) and _is_file_of(file, name) for file, digest in files.items()):
                return _Record(run, files)
        return _Record(None, {})

    def _is_of_this_run(self, record: _Record) -> bool:
        return record.run is not None and record.run == once.current_run()

    def _matches(self, file: str, record: _Record, waits: bool) -> bool:
        path, digest = self._root / file, record.files[file]
        with suppress(FileNotFoundError, NotADirectoryError):
            status = path.stat()
            is_fresh = self._is_of_this_run(record) and abs(time.time() - status.st_mtime) < _FRESH_SECONDS
            if is_fresh and (status.st_size >= _LARGE or digest.startswith(_SHA256)):
                return True
            check = partial(_has_digest, path, digest)
            return check() if status.st_size < _SMALL else once.passes(self._output, file + digest, check, waits)
        return False


def _id_of(name: str) -> str:
    return name.partition("/")[2][:20]


def _is_file_of(file: str, name: str) -> bool:
    return file.partition("/")[0] in folders() and _id_of(file) == _id_of(name) and ".." not in file.split("/")


def _has_digest(path: Path, digest: str) -> bool:
    return digest == (_SHA256 + sha256_of(path) if digest.startswith(_SHA256) else _xxh3_of(path))


def _xxh3_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
