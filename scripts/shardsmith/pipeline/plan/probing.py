"""Looks at the start of each source, so that a wrong field, expression or format is an error before any job."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from shardsmith import formats
from shardsmith.core import blocks, schemas, types
from shardsmith.core.column_kinds import MASK_COLUMNS, PAIR_COLUMNS, ROW_COLUMNS
from shardsmith.core.column_names import PAIR, TEXT, TOKENS
from shardsmith.core.errors import ShardsmithError
from shardsmith.corpus import mixture
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.part_reader import with_origin
from shardsmith.pipeline.plan import filtering, record_texts, tokenized
from shardsmith.pipeline.plan.inputs import FileSet
from shardsmith.pipeline.plan.preparation import Finishing, Preparation, finishing_of_tokens
from shardsmith.pipeline.plan.source_probe import SourceProbe, sample, through, types_of
from shardsmith.sources import columns
from shardsmith.stages import fields
from shardsmith.stages.base import Stage
from shardsmith.stages.fields import FieldError
from shardsmith.stages.measure import Measure
from shardsmith.stages.project import Project
from shardsmith.stages.record_texts import RemoveColumns
from shardsmith.stages.rows import Rows
from shardsmith.stages.token_lists import TokenLists, lengths
from shardsmith.stages.transform import Transform

NO_FIELDS = Project({}, schemas.encode(pa.schema([])))


def probe(config: Config, sets: list[FileSet], cache: Path) -> tuple[dict[str, Preparation], Finishing]:
    """The preparation of each source, by its name. The first source of the train split decides the types."""
    probes: dict[str, SourceProbe] = {}
    for files in sorted(sets, key=lambda files: files.split != "train"):  # test splits often lack labels
        if files.source not in probes or not probes[files.source].has_records:
            probes[files.source] = SourceProbe(
                files, [file for own in sets if own.source == files.source for file in own.files]
            )
    tokenized.check_tokenizers(config, sets)
    tokenized.check_framing(config, sets)
    tokenized.check_conversations(config, sets)
    prepare = _for_tokenizer if config.tokenizes else _as_messages if config.tunes else _as_records
    preparations, schema, finishing = prepare(config, list(probes.values()))
    if config.mixes and not config.tokenizes and not mixture.token_columns(schema):
        raise ShardsmithError("A mixture counts tokens, and these records have no ids. Set `tokenizer`.")
    schema = through([*finishing.dropping, *finishing.shaping], schema)
    for name in config.formats:
        formats.check(name, blocks.subschema(schema, blocks.visible(schema)), config.options_of(name))
    return dict(zip(probes, _up_to_date(preparations, cache), strict=True)), finishing


def _up_to_date(preparations: list[Preparation], cache: Path) -> Iterator[Preparation]:
    """Give each transform the revision that tells whether the files which it depends on have changed."""
    transforms = {stage for own in preparations for stage in own.first if isinstance(stage, Transform)}
    revised: dict[Stage, Stage] = {stage: stage.up_to_date(cache) for stage in transforms}
    for own in preparations:
        yield replace(own, first=[revised[stage] if isinstance(stage, Transform) else stage for stage in own.first])


def _for_tokenizer(config: Config, probes: list[SourceProbe]) -> tuple[list[Preparation], pa.Schema, Finishing]:
    from shardsmith.stages.encoder import encoded_schema

    keep, project, preparations = config.keep or {}, _keeping(config, probes), []
    kept = schemas.decode(project.columns)
    for source in probes:
        if source.files.decodes:
            preparations.append(_of_texts(source, project))
        elif source.files.data_set:
            preparations.append(source.preparation([tokenized.restoring(source.files), project], None, [], "keep"))
        elif source.files.tuning:
            from shardsmith.pipeline.plan import tuning

            preparations.append(tuning.preparation(config, source, project))
        else:
            preparations.append(_of_texts(source, project, needs_whole_documents=bool(config.max_length)))
        preparations[-1] = filtering.of_documents(preparations[-1], source.files, keep)
    filtering.check_matching(config, None)
    has_pairs = _has_pairs(config, preparations)
    first = config.input[0].text or config.text
    names = PAIR if has_pairs else first if isinstance(first, dict) else [TOKENS]
    texts = [(TEXT + name, pa.large_string()) for name in names]
    # The type of the ids is known only once the model is loaded, and every format holds either.
    schema = encoded_schema(with_origin(pa.schema([*texts, *kept])), pa.uint16())
    has_masks = config.tunes or any(own.files.data_set and own.files.data_set.has_masks for own in probes)
    if has_masks and not has_pairs:
        _check_examples_stay_intact(config, [own.files for own in probes])
    return preparations, schema, finishing_of_tokens(config, has_masks and not has_pairs, has_pairs)


def _keeping(config: Config, probes: list[SourceProbe]) -> Project:
    """Return the stage for `keep`. The first source decides the types."""
    if not config.keep:
        return NO_FIELDS
    with probes[0].blaming("keep"):
        project = Project(config.keep, schemas.encode(types_of(probes[0].available, config.keep)))
    for source in probes:
        with source.blaming("keep"):
            through([project], source.available)
    return project


def _as_messages(config: Config, probes: list[SourceProbe]) -> tuple[list[Preparation], pa.Schema, Finishing]:
    from shardsmith.pipeline.plan import messages

    project = _keeping(config, probes)
    found = {
        own.files.source: filtering.of_documents(messages.preparation(config, own, project), own.files, {})
        for own in probes
    }
    messages.require_same_columns(found)
    filtering.check_matching(config, None)
    first = next(iter(found.values()))
    assert first.schema and first.messages
    schema = through([*first.first, *first.rest, first.messages], with_origin(schemas.decode(first.schema)))
    return list(found.values()), schema, Finishing([], [])


def _check_examples_stay_intact(config: Config, sets: list[FileSet]) -> None:
    if config.sequence_length and "packing" not in config.model_fields_set:  # A remote data set gives no defaults.
        raise ShardsmithError("A source holds fine-tuning examples, which must not be cut. Set `packing: best-fit`.")
    if not config.columns or set(MASK_COLUMNS) & set(config.columns.values()):
        return
    for own in sets:
        is_all_trained = own.tuning and own.tuning.chat and own.tuning.chat.train_on == "all"
        if (own.tuning and not is_all_trained) or (own.data_set and own.data_set.has_masks):
            cure = "`chat: {train_on: all}`" if own.tuning and own.tuning.chat else "a pattern in `text`"
            raise ShardsmithError(
                f"`columns` has no place for the mask of the source {own.source}, so its prompts would be trained. "
                "Add `labels` or `loss_mask`, with a format that holds several columns, such as parquet."
                + f" To train on every token, use {cure}."
                * bool(own.tuning)
            )


def _of_texts(source: SourceProbe, project: Project, needs_whole_documents: bool = False) -> Preparation:
    """Where a single field is all that is needed, the readers give its documents themselves."""
    files, text = source.files, source.files.text
    is_field = isinstance(text, str) and ("{" not in text or columns.resolve(source.fields, text))
    if is_field and not (files.where or files.transform or files.decodes or project.paths or needs_whole_documents):
        return Preparation(files.reading)
    from shardsmith.stages.documents import Documents, Pattern

    texts = text if isinstance(text, dict) else {TOKENS: text}
    with source.blaming("text"):
        documents = Documents({name: Pattern.parse(own, source.available) for name, own in texts.items()})
        through([documents], source.available)
    required = [pattern.paths[0] for pattern in documents.texts.values() if pattern.is_field]
    wanted = [*(path for pattern in documents.texts.values() for path in pattern.paths), *project.paths.values()]
    return source.preparation([documents, project], None if files.decodes else wanted, required, "text")


def _has_pairs(config: Config, preparations: list[Preparation]) -> bool:
    pairs = [bool(own.examples and len(own.examples.names) > 1) for own in preparations]
    if any(pairs) and not all(pairs):
        raise ShardsmithError("Preference pairs have other columns than the other sources. Give them an own `output`.")
    if any(pairs) and config.sequence_length:
        raise ShardsmithError(
            "Preference pairs are not packed. Leave `sequence_length` out; `max_length` limits the length."
        )
    for kind in (config.columns or {}).values():
        if any(pairs) and kind not in PAIR_COLUMNS:
            raise ShardsmithError(
                f"Preference pairs have no column `{kind}`. "
                f"Leave `columns` out, or choose from {', '.join(PAIR_COLUMNS)}."
            )
        if not any(pairs) and kind in PAIR_COLUMNS:
            raise ShardsmithError(
                f"The column `{kind}` belongs to preference pairs, and the input is not read as such. Leave `columns` "
                "out, or name the two answers, as in `completion: {chosen: good, rejected: bad}`."
            )
    return any(pairs)


def _as_records(config: Config, probes: list[SourceProbe]) -> tuple[list[Preparation], pa.Schema, Finishing]:
    first = next((source for source in probes if source.has_records), None)
    if first is None:
        raise ShardsmithError("There are no records to make a data set of: the input's files are empty. Check `input`.")
    paths, made = config.columns, dict[str, str]()
    if paths and config.sequence_length:
        paths, made = _stored_and_made(paths, first)
    if config.sequence_length and first.files.data_set:
        raise ShardsmithError("To make rows of a data set's documents, leave `tokenizer: none` out.")
    if first.files.where or first.files.transform or first.files.data_set:
        with first.blaming("columns"):
            schema = types_of(first.available, paths or {name: name for name in blocks.visible(first.available)})
    else:
        schema = first.schema(replace(first.files.reading, columns=paths))
    preparations = [_curated_records(config, source, paths, schema) for source in probes]
    if not config.sequence_length:
        return preparations, with_origin(schema), Finishing([], [Measure()])
    records = sample(first.files, preparations[probes.index(first)])
    return preparations, with_origin(schema), _rows_of_ids(config, records, made, first)


def _curated_records(
    config: Config, source: SourceProbe, paths: dict[str, str] | None, stored: pa.Schema
) -> Preparation:
    """Return how the records are read, with the stages that filter and compare them by their text."""
    text = record_texts.find(config, source, paths, stored)
    filters = filtering.of_records(source.files, text, stored) if source.has_records else []
    if text and text.unstored:
        paths = (paths or {name: name for name in stored.names}) | text.unstored
    schema = text.schema if text else stored
    to_compare: list[Stage] = [text.stage] if text and text.is_identity else []
    to_store: list[Stage] = [RemoveColumns(record_texts.UNSTORED)] if text and text.unstored else []
    filtering.check_matching(config, through(to_compare, schema))
    return replace(_records_of(source, paths, schema), filters=filters, to_compare=to_compare, to_store=to_store)


def _records_of(source: SourceProbe, paths: dict[str, str] | None, schema: pa.Schema) -> Preparation:
    if not (source.has_records and (source.files.where or source.files.transform or source.files.data_set)):
        return Preparation(replace(source.files.reading, columns=paths), schemas.encode(schema))
    project = Project(paths or {name: name for name in schema.names}, schemas.encode(schema))
    with source.blaming("columns"):
        through([project], source.available)
        extra = [name for name in blocks.visible(source.available) if schema.get_field_index(name) < 0]
        if extra and not paths:
            raise FieldError(f"the first source lacks the field `{extra[0]}`. Name the fields to keep")
    wanted = list(paths.values()) if paths else None
    return source.preparation([project], wanted, wanted or [], "columns")


def _stored_and_made(wanted: dict[str, str], source: SourceProbe) -> tuple[dict[str, str], dict[str, str]]:
    """Of the columns of rows: those that the records have, the ids among them; and those to make from the ids."""
    schema = source.available
    made = {name: kind for name, kind in wanted.items() if kind in ROW_COLUMNS and not columns.resolve(schema, kind)}
    stored = {name: path for name, path in wanted.items() if name not in made}
    with source.blaming("columns"):
        if made and not _ids_in(types_of(schema, stored)) and (ids := _ids_in(schema)):
            stored[ids] = ids
    return stored, made


def _ids_in(schema: pa.Schema) -> str | None:
    lists = [field.name for field in schema if types.is_id_list(field.type)]
    lone = lists[0] if len(lists) == 1 and lists[0] not in ROW_COLUMNS[2:] else None
    return next((name for name in ("tokens", "input_ids") if name in lists), lone)


def _rows_of_ids(config: Config, records: pa.RecordBatch, made: dict[str, str], source: SourceProbe) -> Finishing:
    """A list of numbers that is as long as the ids in each of the first records is taken to have a value per token."""
    assert config.sequence_length
    if (ids := _ids_in(records.schema)) is None:
        with source.blaming("sequence_length"):
            raise FieldError(
                f"it is not clear which field has the token ids; {fields.present(source.available)}. "
                "Name it, as in `columns: {input_ids: ids}`, or set `tokenizer` to tokenize a text"
            )
    records, kinds = blocks.where(records, lengths(records[ids]) > 0), {}
    for name in blocks.visible(records.schema):
        type = records.schema.field(name).type
        is_numbers = types.is_list(type) and types.is_number(type.value_type)
        is_aligned = is_numbers and np.array_equal(lengths(records[name]), lengths(records[ids]))
        is_mask = is_numbers and name in ROW_COLUMNS and name != "labels"
        kinds[name] = "tokens" if name == ids else "per_token" if is_aligned or is_mask else "per_document"
    wanted = {name: made.get(name) or kinds[name] for name in config.columns or kinds}
    per_token = [name for name, kind in wanted.items() if kind == "per_token"]
    rows = Rows(config.sequence_length, config.packing, ids, wanted, config.pad_id)
    return Finishing([TokenLists(ids, per_token)], [Measure(), rows])
