"""The journal of a switch from one data set to the next. It exists only until the switch is complete."""

import json
from dataclasses import asdict, dataclass

from shardsmith.core.files import WORK, canonical
from shardsmith.storage.base import Storage
from shardsmith.storage.receipts import StoredFile

NAME = f"{WORK}/switch.json"


@dataclass(frozen=True)
class Journal:
    arriving: list[StoredFile]
    """The waiting files, in the order in which they are moved to their places."""
    outdated: list[str]
    """The files that are removed."""
    indexes: list[str]
    """The formats' own indexes among the arriving files. The earlier ones go before any shard changes."""
    markers: list[str]
    """Unreadable files that lie among the shards meanwhile, to stop readers that list a folder."""
    manifest: StoredFile

    @property
    def paths(self) -> set[str]:
        """All that the switch writes or removes, but for the manifest."""
        return {*(file["path"] for file in self.arriving), *self.outdated, *self.markers}


def write(storage: Storage, journal: Journal) -> None:
    storage.write(NAME, canonical(asdict(journal)).encode())


def read(storage: Storage) -> Journal | None:
    try:
        return Journal(**json.loads(storage.read(NAME)))
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return None


def exists(storage: Storage) -> bool:
    return storage.stamp(NAME) is not None
