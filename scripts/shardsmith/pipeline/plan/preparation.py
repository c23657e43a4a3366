"""How each source's records are read and prepared, and what becomes of them before they are written."""

from dataclasses import dataclass, field

from shardsmith.core.column_names import IDS, TOKENS
from shardsmith.pipeline.config import Config
from shardsmith.sources.base import Reading
from shardsmith.stages.base import Stage
from shardsmith.stages.columns import Columns, TokenColumn
from shardsmith.stages.measure import Measure
from shardsmith.stages.rows import Rows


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


@dataclass(frozen=True)
class Finishing:
    """The stages that all sources share, after any tokenizing."""

    dropping: list[Stage]
    """Before dedup and the hold-out are applied."""
    shaping: list[Stage]
    """After them."""


def finishing_of_tokens(config: Config) -> Finishing:
    dropping: list[Stage] = []
    if config.max_length:
        from shardsmith.stages.overlong import Overlong

        dropping.append(Overlong(config.max_length, config.overlong == "truncate", keeps_last=bool(config.eos)))
    kinds = config.columns or {TOKENS: "tokens"}
    if config.sequence_length:
        columns = kinds | dict.fromkeys(config.keep or (), "per_document")
        shape: Stage = Rows(config.sequence_length, config.packing, IDS + TOKENS, columns)
    elif isinstance(texts := config.input[0].text or config.text, dict):
        shape = Columns(
            {name: TokenColumn(name, name if name in ("input_ids", "labels") else "tokens") for name in texts}
        )
    else:
        shape = Columns({name: TokenColumn(TOKENS, kind) for name, kind in kinds.items()})
    return Finishing(dropping, [Measure(), shape])
