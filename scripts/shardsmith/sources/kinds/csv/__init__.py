"""CSV and TSV. A large file is copied with a mark before each row, and cut there."""

from collections.abc import Iterator
from typing import Any

from shardsmith.sources.base import Reading
from shardsmith.sources.kind import ConvertedKind, DialectQuestion, Reader
from shardsmith.sources.registry import register
from shardsmith.sources.streams import File


@register("csv")
class Csv(ConvertedKind):
    title = "CSV"
    suffixes = "csv", "tsv"
    sporadic_dialect_keys = ("csv_escape",)

    @property
    def reader(self) -> Reader:
        import shardsmith.sources.kinds.csv.reader as reader

        return reader

    def plain_text(self, file: File, reading: Reading) -> Iterator[bytes]:
        from shardsmith.sources.kinds.csv.reader import converted

        return converted(file, reading)

    def dialect(self, file: File, reading: Reading) -> dict[str, Any]:
        from shardsmith.sources.kinds.csv.guessing import needed_settings

        return needed_settings(file, reading)

    def dialect_question(self, takes_all_fields: bool) -> DialectQuestion:
        return DialectQuestion("has a first row that looks like a record", "that row is its header")
