"""The text of records that are stored as they are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from shardsmith.core import schemas, types
from shardsmith.core.column_names import TEXT, TOKENS
from shardsmith.core.errors import ShardsmithError
from shardsmith.engine import fields, texts
from shardsmith.engine.content import Content
from shardsmith.engine.probing import output_schema
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.sources import columns
from shardsmith.steps.text.documents import Pattern
from shardsmith.steps.text.project import Project
from shardsmith.steps.text.record_texts import AddTexts, StoreTexts


class PlainRecords(Content):
    """Their text is made anew for each step that needs it, so that no cache holds it twice. They need not have one."""

    def __init__(self, text: str | dict[str, str], stored: dict[str, str] | None) -> None:
        """`stored` is the config's `columns`."""
        self._text, self._stored = text, stored or {}
        self.compared_field = text if isinstance(text, str) else None
        self.is_compared_by_text = False
        self._patterns: dict[str, Pattern] = {}

    def add_texts(self, records: Records) -> list[str]:
        if not (stage := self._stage(records)):
            return []
        schema = output_schema([stage], records.schema)
        if records.step.reads_text and not all(types.is_text(schema.field(TEXT + name).type) for name in stage.texts):
            return []
        self._patterns = stage.texts
        records.read_for_text([path for pattern in stage.texts.values() for path in pattern.paths], [], "columns")
        records.prepare(stage)
        return [TEXT + name for name in stage.texts]

    def _stage(self, records: Records) -> AddTexts | None:
        """`text` may call a field by the name that `columns` gives it."""
        schema = records.schema

        def original(path: str) -> str:
            renamed = fields.renamed(path, {stored: name for name, stored in self._stored.items()})
            return next((candidate for candidate in renamed if columns.resolve(schema, candidate)), path)

        found = columns.resolve(schema, original("text"))
        if self._text == "text" and not (found and types.is_text(found[1])):
            return None
        given = self._text if isinstance(self._text, dict) else {TOKENS: self._text}
        with records.blaming("text"):
            patterns = {name: Pattern.parse(template, schema) for name, template in given.items()}
            stage = AddTexts(
                {name: replace(pattern, paths=list(map(original, pattern.paths))) for name, pattern in patterns.items()}
            )
            output_schema([stage], schema)
        return stage

    def storing_edits(self, records: Records) -> Sequence[Stage]:
        if not all(pattern.is_field for pattern in self._patterns.values()):
            raise ShardsmithError(
                f"`{records.step.name}` edits the text, and without a tokenizer a pattern in `text` is not stored. "
                "Name one field, or choose other steps."
            )
        return [StoreTexts({pattern.paths[0]: TEXT + name for name, pattern in self._patterns.items()})]

    def before_caching(self, records: Records) -> Sequence[Stage]:
        return records.without_texts()

    def before_comparing(self, records: Records) -> None:
        """Pictures that share a caption are no copies, unless `text` is set. Nor does an unstored `text` count."""
        schema = records.schema
        paths = self._stored or {name: name for name in records.default_columns()}
        stored = [found[1] for path in paths.values() if (found := columns.resolve(schema, path))]
        is_stored = "text" in paths or "text" in paths.values()
        counts = self._text != "text" or (is_stored and not any(map(_holds_bytes, stored)))
        self.is_compared_by_text = counts and bool(records.require_texts())
        if not self.is_compared_by_text:
            records.prepare(*records.without_texts())
            compared = list(self._compared_paths(records).values())
            records.selection.add(compared)
            records.by_step[-1].paths += compared

    def only_compared(self, records: Records) -> Sequence[Stage]:
        if self.is_compared_by_text or records.is_stored:
            return ()
        paths = self._compared_paths(records)
        return [Project(paths, schemas.encode(fields.types_of(records.schema, paths)))]

    def _compared_paths(self, records: Records) -> dict[str, str]:
        """Return the stored columns that exist by now. If later steps make them all, every field counts."""
        paths = {name: path for name, path in self._stored.items() if columns.resolve(records.schema, path)}
        return paths or {name: name for name in records.default_columns()}

    def require_words(self, records: Records, name: str) -> None:
        if not (self.is_compared_by_text or texts.columns(records.schema, None)):
            raise ShardsmithError(
                f"`{name}` compares texts, and the records have none; {fields.present(records.schema)}."
            )


def _holds_bytes(type: pa.DataType) -> bool:
    return columns.is_binary(type) or any(_holds_bytes(type.field(place).type) for place in range(type.num_fields))
