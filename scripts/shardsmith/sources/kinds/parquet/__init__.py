"""Parquet, which is cut between row groups."""

from shardsmith.sources.kind import Reader, TableKind
from shardsmith.sources.registry import register
from shardsmith.sources.streams import File


@register("parquet")
class Parquet(TableKind):
    title = "Parquet"
    suffixes = "parquet", "pq"
    first_bytes = rb"PAR1\x15"
    compresses_itself = "usually"

    @property
    def reader(self) -> Reader:
        import shardsmith.sources.kinds.parquet.reader as reader

        return reader

    def weights(self, file: File) -> list[int]:
        from shardsmith.sources.kinds.parquet.reader import weights

        return weights(file)
