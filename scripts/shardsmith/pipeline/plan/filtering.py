"""From the config's `filters` to stages, and the checks that the text which curation looks at is there."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from itertools import groupby

import pyarrow as pa

from shardsmith.core import types
from shardsmith.core.column_names import TEXT, TOKENS
from shardsmith.core.errors import ShardsmithError
from shardsmith.corpus import texts
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan.inputs import FileSet
from shardsmith.pipeline.plan.preparation import Preparation
from shardsmith.pipeline.plan.source_probe import through
from shardsmith.pipeline.settings.filters import Filter
from shardsmith.pipeline.settings.matching import Near
from shardsmith.stages import fields
from shardsmith.stages.base import Stage
from shardsmith.stages.filters.heuristics import Heuristics
from shardsmith.stages.filters.language import Language


def with_filters(preparation: Preparation, files: FileSet, records: pa.Schema | None) -> Preparation:
    """`records` is the schema of what is stored, where there is no tokenizer."""
    if not files.filters:
        return preparation
    if records is None:
        columns = [TEXT + name for name in (files.text if isinstance(files.text, dict) else [TOKENS])]
    elif isinstance(files.text, str) and files.text in records.names and types.is_text(records.field(files.text).type):
        columns = [files.text]
    else:
        raise ShardsmithError(
            f"`filters` judge the stored column that `text` names, and {files.text!r} is no such text; "
            f"{fields.present(records)}."
        )
    stages = list(_stages(files.filters, columns))
    through(stages, pa.schema([]))
    return replace(preparation, filters=stages)


def _stages(filters: Sequence[Filter], columns: Sequence[str]) -> Iterator[Stage]:
    """Where a record has several texts, each must pass."""
    for is_language, group in groupby(filters, lambda own: own.name == "language"):
        settings = {own.name: own.settings for own in group}
        for column in columns:
            yield Language(column, **settings["language"]) if is_language else Heuristics(column, settings)


def check_matching(config: Config, records: pa.Schema | None) -> None:
    """For `dedup: near` and `decontaminate`."""
    if not (key := "decontaminate" if config.decontaminate else "dedup: near" * isinstance(config.dedup, Near)):
        return
    if records is not None and not texts.columns(records, None):
        raise ShardsmithError(f"`{key}` compares texts, and the records have none; {fields.present(records)}.")
    try:
        import_module("shardsmith.corpus._words")
    except ImportError:
        raise ShardsmithError(
            f"`{key}` is compiled code, and this Shardsmith was installed without a C compiler. "
            "Install one, such as GCC, and then install Shardsmith again."
        ) from None
