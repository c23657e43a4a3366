"""From the config's `filters` to stages, and the checks that the text which curation looks at is there."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from itertools import groupby

import pyarrow as pa

from shardsmith.core import blocks, types
from shardsmith.core.column_names import TEXT, TOKENS
from shardsmith.core.errors import ShardsmithError
from shardsmith.corpus import texts
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan.inputs import FileSet
from shardsmith.pipeline.plan.preparation import Preparation
from shardsmith.pipeline.plan.record_texts import RecordText
from shardsmith.pipeline.plan.source_probe import through
from shardsmith.pipeline.settings.filters import Filter
from shardsmith.pipeline.settings.matching import Near
from shardsmith.stages import fields
from shardsmith.stages.base import Stage
from shardsmith.stages.filters.heuristics import Heuristics
from shardsmith.stages.filters.language import Language
from shardsmith.stages.record_texts import RemoveColumns, StoreTexts


def of_documents(preparation: Preparation, files: FileSet, keep: dict[str, str]) -> Preparation:
    """Add the filters of a source that is tokenized. A kept field that is its text follows their edits."""
    if not files.filters:
        return preparation
    sources = files.text if isinstance(files.text, dict) else {TOKENS: files.text}
    stages = _stages(files.filters, [TEXT + name for name in sources])
    targets = {path: TEXT + name for name, text in sources.items() for path in fields.renamed(text, keep)}
    if targets and _edit(files.filters):
        stages.append(StoreTexts(targets))
    return replace(preparation, filters=stages)


def of_records(files: FileSet, text: RecordText | None, stored: pa.Schema) -> list[Stage]:
    """Return the filters of a source that is not tokenized."""
    if not files.filters:
        return []
    schema = through([text.stage], text.schema) if text else stored
    names = blocks.named(schema, TEXT)
    if not (text and all(types.is_text(schema.field(name).type) for name in names)):
        raise ShardsmithError(
            f"`filters` judge the text that `text` names, and {files.text!r} is no such text; {fields.present(stored)}."
        )
    stages = [text.stage, *_stages(files.filters, names)]
    if _edit(files.filters):
        patterns = text.stage.texts
        if not all(own.is_field for own in patterns.values()):
            raise ShardsmithError(
                "`c4` edits the text, and without a tokenizer a pattern in `text` is not stored. "
                "Name one field, or choose other filters."
            )
        stages.append(StoreTexts({own.paths[0]: TEXT + name for name, own in patterns.items()}))
    return [*stages, RemoveColumns(TEXT)]


def _edit(filters: Sequence[Filter]) -> bool:
    return any(own.name == "c4" for own in filters)


def _stages(filters: Sequence[Filter], columns: Sequence[str]) -> list[Stage]:
    """Where a record has several texts, each must pass."""

    def made() -> Iterator[Stage]:
        for is_language, group in groupby(filters, lambda own: own.name == "language"):
            settings = {own.name: own.settings for own in group}
            for column in columns:
                yield Language(column, **settings["language"]) if is_language else Heuristics(column, settings)

    through(stages := list(made()), pa.schema([]))
    return stages


def check_matching(config: Config, records: pa.Schema | None) -> None:
    """For `dedup: near` and `decontaminate`. `records` has the columns that are compared, if there is no tokenizer."""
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
