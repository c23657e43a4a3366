"""Which files of an output are ours to replace or remove.

A file is ours if the index or the journal of a switch lists it, or if we left a claim before putting it there. Claims
cover the time until the next index is written, however many runs are killed meanwhile. The card is an exception,
since a user may edit it: see `card_file`.
"""

from collections.abc import Iterable
from pathlib import PurePosixPath

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK
from shardsmith.dataset import card_file, index, journal, origin
from shardsmith.storage.base import Storage


def owned(storage: Storage) -> set[str]:
    paths = storage.claimed()
    if earlier := index.read_earlier(storage):
        paths.update(file["path"] for row in earlier.rows for file in index.files_of(row))
        paths.update(earlier.notes["own_indexes"], earlier.notes["extras"])
    if unfinished := journal.read(storage):
        paths.update(unfinished.paths)
    return set(filter(lies_within, paths)) - {card_file.NAME}


def lies_within(path: str) -> bool:
    """Whether a data set can have such a file. Whoever wrote its index or its journal may have listed any other."""
    pure = PurePosixPath(path)
    is_below = bool(pure.parts) and not pure.is_absolute() and ".." not in pure.parts and "\0" not in path
    return is_below and (pure.parts[0] != WORK or path == origin.NAME)


def take(storage: Storage, paths: Iterable[str], ours: set[str]) -> None:
    """Claim those of these paths that are not ours yet. None of them may be somebody else's."""
    for path in sorted(set(paths) - ours):
        refuse_to_replace(storage, path, ours)
        storage.claim(path)


def refuse_to_replace(storage: Storage, path: str, ours: set[str]) -> None:
    if path not in ours and storage.is_taken(path):
        raise ShardsmithError(
            f"{storage.name(path)}: not written by Shardsmith, and in the way. Move it, or choose another output."
        )
