"""How each source's records are read and prepared, and what becomes of them before they are written."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shardsmith.core.column_kinds import EMPTY, WHOLE_SEQUENCES
from shardsmith.core.column_names import IDS, PAIR, TOKENS
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.settings import tuning
from shardsmith.sources.base import Reading
from shardsmith.stages.base import Stage
from shardsmith.stages.columns import Columns, TokenColumn
from shardsmith.stages.measure import Measure
from shardsmith.stages.rows import Rows
from shardsmith.tokenizers import locate

if TYPE_CHECKING:
    from shardsmith.chat.loading import ChatSettings


@dataclass(frozen=True)
class Examples:
    """The fine-tuning examples of a source."""

    names: list[str]
    """Of the texts: one, or the two of a preference pair."""
    chat: ChatSettings | None


@dataclass(frozen=True)
class Preparation:
    """Of one source. Where only a text is needed, the readers give documents and there are no stages."""

    reading: Reading
    schema: str | None = None
    """Of the records that are read, from `schemas.encode`."""
    first: list[Stage] = field(default_factory=list)
    """`where` and `transform`."""
    rest: list[Stage] = field(default_factory=list)
    """Those that make the texts and choose the fields."""
    examples: Examples | None = None
    filters: list[Stage] = field(default_factory=list)
    to_compare: list[Stage] = field(default_factory=list)
    """Without a tokenizer, the stages that add the text by which filtered records are compared."""
    to_store: list[Stage] = field(default_factory=list)
    """Without a tokenizer, the stages that remove what was read only for that text."""
    messages: Stage | None = None
    """Without a tokenizer, the stage that gives fine-tuning examples their columns."""


@dataclass(frozen=True)
class Finishing:
    """The stages that all sources share, after any tokenizing."""

    dropping: list[Stage]
    """Before dedup and the hold-out are applied."""
    shaping: list[Stage]
    """After them."""


def finishing_of_tokens(config: Config, has_masks: bool = False, has_pairs: bool = False) -> Finishing:
    dropping: list[Stage] = []
    if config.has_sentence_pairs:
        from shardsmith.stages.sentence_pairs import LimitSentences

        if limits := list(filter(None, [config.max_length, config.sequence_length])):
            dropping.append(LimitSentences(min(limits), config.overlong == "truncate"))
    elif config.max_length or has_masks or has_pairs:
        from shardsmith.stages.overlong import DropUntrained, Overlong

        row_length = None if config.packing == "concat" else config.sequence_length
        dropping.append(
            Overlong(config.max_length, config.overlong == "truncate", bool(config.eos), row_length, has_pairs)
        )
        dropping += [DropUntrained()] * has_masks
    kinds = config.columns or (tuning.COLUMNS if has_masks else {TOKENS: "tokens"})
    if has_pairs:
        shape: Stage = _of_pairs(config.columns or {name: name for name in PAIR})
    elif config.sequence_length:
        columns = kinds | dict.fromkeys(config.keep or (), "per_document")
        shape = Rows(config.sequence_length, config.packing, IDS + TOKENS, columns, is_fine_tuning=has_masks)
    elif isinstance(texts := config.input[0].text or config.text, dict):
        shape = Columns(
            {name: TokenColumn(name, name if name in ("input_ids", "labels") else "tokens") for name in texts}
        )
    else:
        shape = Columns({name: TokenColumn(TOKENS, kind) for name, kind in kinds.items()}, has_masks)
    return Finishing(dropping, [Measure(has_pairs), shape])


def _of_pairs(kinds: dict[str, str]) -> Columns:
    made = {kind: TokenColumn(kind, "input_ids") for kind in PAIR} | {EMPTY: TokenColumn(PAIR[0], EMPTY)}
    made |= {kind: TokenColumn(*own, prompt=PAIR[0]) for kind, own in WHOLE_SEQUENCES.items()}
    return Columns({name: made[kind] for name, kind in kinds.items()}, has_pairs=True)


def users_templates(preparations: Iterable[Preparation]) -> dict[str, str]:
    """By the names that they get beside the tokenizer. One that serves all sources becomes the tokenizer's own."""
    used = list(dict.fromkeys(own.examples.chat.template for own in preparations if own.examples and own.examples.chat))
    names = [locate.TEMPLATE] if len(used) == 1 else [f"chat_template.{n + 1}.jinja" for n in range(len(used))]
    return {name: path for name, path in zip(names, used, strict=True) if path}
