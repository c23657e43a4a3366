"""Finds the text of records that are stored as they are, with `tokenizer: none`."""

from dataclasses import dataclass, replace

import pyarrow as pa

from shardsmith.core import types
from shardsmith.core.column_names import HIDDEN, TOKENS
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan.source_probe import SourceProbe, through
from shardsmith.sources import columns
from shardsmith.stages import fields
from shardsmith.stages.documents import Pattern
from shardsmith.stages.record_texts import AddTexts

UNSTORED = f"{HIDDEN}field:"
"""The prefix of the columns that are read only because the text is made of them."""


@dataclass(frozen=True)
class RecordText:
    stage: AddTexts
    unstored: dict[str, str]
    """By column, the path of each field of the text that `columns` leaves out."""
    schema: pa.Schema
    """The stored columns, and then those of `unstored`."""
    is_identity: bool
    """Whether records are compared by it. Pictures that share a caption are no copies, unless `text` is set."""


def find(config: Config, source: SourceProbe, paths: dict[str, str] | None, stored: pa.Schema) -> RecordText | None:
    """Return None if the records have no text, or if no step looks at it."""
    text, is_default = source.files.text, source.files.text == "text"
    if not (source.has_records and (source.files.filters or config.dedup or config.validation or config.decontaminate)):
        return None
    unstored: dict[str, str] = {}

    def stored_path(path: str) -> str | None:
        return path if columns.resolve(stored, path) else next(iter(fields.renamed(path, paths or {})), None)

    def column(path: str) -> str:
        if (found := stored_path(path)) is None:
            unstored[found := f"{UNSTORED}{len(unstored)}"] = path
        return found

    if is_default and not ((path := stored_path("text")) and types.is_text(fields.type_of(stored, path))):
        return None
    with source.blaming("text"):
        given = {name: Pattern.parse(own, stored) for name, own in _by_name(text).items()}
        stage = AddTexts({name: replace(own, paths=list(map(column, own.paths))) for name, own in given.items()})
        extra = [(name, fields.type_of(source.available, path)) for name, path in unstored.items()]
        through([stage], schema := pa.schema([*stored, *extra], stored.metadata))
    return RecordText(stage, unstored, schema, not (is_default and any(map(_holds_bytes, stored.types))))


def _by_name(text: str | dict[str, str]) -> dict[str, str]:
    return text if isinstance(text, dict) else {TOKENS: text}


def _holds_bytes(type: pa.DataType) -> bool:
    return columns.is_binary(type) or any(_holds_bytes(type.field(place).type) for place in range(type.num_fields))
