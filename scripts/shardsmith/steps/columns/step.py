"""Plans the columns of a tokenized data set. Cheap to import."""

from __future__ import annotations

from collections.abc import Sequence

from shardsmith.core.column_kinds import EMPTY, EXAMPLE_COLUMNS, WHOLE_SEQUENCES
from shardsmith.core.column_names import IDS, PAIR, TOKENS
from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Planner, Step
from shardsmith.steps.columns.measure import Measure
from shardsmith.steps.columns.rows import Rows
from shardsmith.steps.columns.token_columns import Columns, TokenColumn
from shardsmith.steps.tokenize.step import Tokenize


class TokenColumns(Step):
    name = "columns"

    def __init__(self, tokenize: Tokenize) -> None:
        self._tokenize, self._config = tokenize, tokenize.config
        has_one_text = isinstance(self._config.text_of(self._config.input[0]), str)
        self.is_light = has_one_text and len(self._config.columns or ()) < 2
        self.keeps_ids = has_one_text and not (self._config.columns or self._config.sequence_length)

    def names_in_card(self) -> Sequence[str]:
        return ["packing"]

    def describe(self) -> str | None:
        length = self._config.sequence_length
        return f"rows: {length} tokens, {self._config.packing}" if length else None

    def stages(self, records: Records) -> Sequence[Stage]:
        return [Measure(self._tokenize.has_pairs), self._shape()]

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        return planner.with_stages([part.repeated() for part in parts])

    def _shape(self) -> Stage:
        config, has_masks = self._config, self._tokenize.has_masks
        kinds = config.columns or (EXAMPLE_COLUMNS if has_masks else {TOKENS: "tokens"})
        if self._tokenize.has_pairs:
            return _of_pairs(config.columns or {name: name for name in PAIR})
        if config.sequence_length:
            columns = kinds | dict.fromkeys(config.keep or (), "per_document")
            return Rows(config.sequence_length, config.packing, IDS + TOKENS, columns, is_fine_tuning=has_masks)
        if isinstance(texts := config.input[0].text or config.text, dict):
            text_kinds = {name: name if name in ("input_ids", "labels") else "tokens" for name in texts}
            return Columns({name: TokenColumn(name, kind) for name, kind in text_kinds.items()})
        return Columns({name: TokenColumn(TOKENS, kind) for name, kind in kinds.items()}, has_masks)


def _of_pairs(kinds: dict[str, str]) -> Columns:
    made = {kind: TokenColumn(kind, "input_ids") for kind in PAIR} | {EMPTY: TokenColumn(PAIR[0], EMPTY)}
    made |= {kind: TokenColumn(*whole, prompt=PAIR[0]) for kind, whole in WHOLE_SEQUENCES.items()}
    return Columns({name: made[kind] for name, kind in kinds.items()}, has_pairs=True)
