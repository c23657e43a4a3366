"""The files of one source and split. Cheap to import."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from shardsmith.engine.data_sets import DataSet
from shardsmith.engine.specs import ShardRange
from shardsmith.sources import registry
from shardsmith.sources.base import Reading, Stamp, outermost
from shardsmith.sources.kind import Kind
from shardsmith.sources.listing.discover import Found, joined_stamps


@dataclass(frozen=True)
class FileSet:
    """The files of one source that go to one split, in record order."""

    source: str
    split: str
    reading: Reading
    files: list[Found]
    limit: int | None = None
    data_set: DataSet | None = None
    shards: Sequence[tuple[ShardRange, int]] = ()
    """Of a data set, each of `files` as a whole, with its tokens."""
    notes: Sequence[str] = ()
    """What the user should hear of how the source's files were chosen."""

    @property
    def kind(self) -> Kind | None:
        """The kind of all the files, if that is settled."""
        return registry.named(self.reading.kind) if self.reading.kind else None

    @property
    def root(self) -> str:
        """What precedes the path within the source in each file's own path."""
        return self.files[0].path.removesuffix(self.files[0].name) if self.files else ""

    @property
    def stamps(self) -> list[Stamp]:
        """An archive stands for its members. Metadata files and sidecars come last."""
        own = ((file.path, file.size, file.version) for file in self.files)
        return list(dict.fromkeys(map(outermost, chain(own, joined_stamps(self.files)))))
