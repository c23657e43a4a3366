"""Finished files that wait, out of readers' sight, for their data set to be published. Cheap to import.

A file waits under a name made of its path and its checksum, so the files of several configs can wait side by side.
One that is published already, with the same bytes, does not wait and is not written again.
"""

import re
from pathlib import Path

from shardsmith.core.files import DRAFT, WORK, fingerprint, sha256_of
from shardsmith.storage.base import Storage, described
from shardsmith.storage.receipts import StoredFile

FOLDER = f"{WORK}/waiting"
_OURS = re.compile(rf"[0-9a-f]{{20}}|tokenizer/.+|{DRAFT.pattern}")


def copy_of(file: StoredFile) -> StoredFile:
    """The file as it is while it waits."""
    return StoredFile(
        path=f"{FOLDER}/{fingerprint(file['path'], file['sha256'])}", bytes=file["bytes"], sha256=file["sha256"]
    )


def is_waiting(storage: Storage, file: StoredFile) -> bool:
    return storage.stamp(copy_of(file)["path"]) is not None


def located(storage: Storage, file: StoredFile) -> StoredFile:
    """The file with the path at which it now lies, waiting or published."""
    return copy_of(file) if is_waiting(storage, file) else file


def add_shard(storage: Storage, draft: Path, file: StoredFile) -> None:
    """Where moving a file means copying it, a shard goes straight to its place if that is free."""
    if storage.moves_by_copying and not storage.stamp(file["path"]):
        storage.claim(file["path"])
        storage.put(draft, file)
    elif not _is_in_place(storage, file):
        storage.put(draft, copy_of(file))


def add_file(storage: Storage, path: str, original: Path) -> StoredFile:
    file = StoredFile(path=path, bytes=original.stat().st_size, sha256=sha256_of(original))
    if not _is_in_place(storage, file):
        storage.put(original, copy_of(file))
    return file


def add_bytes(storage: Storage, path: str, content: bytes, even_if_published: bool = False) -> StoredFile:
    file = described(path, content)
    if even_if_published or not _is_in_place(storage, file):
        storage.write(copy_of(file)["path"], content)
    return file


def _is_in_place(storage: Storage, file: StoredFile) -> bool:
    """Whether these bytes are published or waiting already."""
    if not storage.holds(file):
        return storage.holds(copy_of(file))
    storage.remove([copy_of(file)["path"]])
    return True


def paths(storage: Storage) -> list[str]:
    """Those of files with names of ours. A tokenizer that was made alone waits in a folder of its own."""
    return [path for path in storage.list_folder(FOLDER) if _OURS.fullmatch(path.removeprefix(f"{FOLDER}/"))]


def discard(storage: Storage) -> None:
    storage.remove(paths(storage))
