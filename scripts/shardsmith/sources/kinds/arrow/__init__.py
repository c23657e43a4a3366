"""Arrow IPC streams and files, which are cut between record batches."""

from shardsmith.sources.kind import Reader, TableKind
from shardsmith.sources.registry import register
from shardsmith.sources.streams import File


@register("arrow")
class Arrow(TableKind):
    title = "Arrow"
    suffixes = "arrow", "arrows", "feather"
    first_bytes = rb"ARROW1\0\0|\xff{4}...\0.\0\0\0"
    compresses_itself = "sometimes"

    @property
    def reader(self) -> Reader:
        import shardsmith.sources.kinds.arrow.reader as reader

        return reader

    def weigh(self, file: File) -> int:
        from shardsmith.sources.kinds.arrow.reader import weigh

        return weigh(file)

    def weights(self, file: File) -> list[int] | None:
        from shardsmith.sources.kinds.arrow.reader import weights

        return weights(file)
