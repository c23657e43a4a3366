"""`dedup: {against: …}`: finds and checks the sets whose documents count as seen, and gives their parts.

The ids of a tokenized data set are decoded. If its tokenizer does not give a text back as it was, the other side of the
comparison passes through the same tokenizer. The sets that need the same treatment form a group.
"""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import pyarrow as pa

from shardsmith.core import serial, types
from shardsmith.core.errors import FieldError, InputError, ShardsmithError
from shardsmith.engine import fields
from shardsmith.engine.content import Content
from shardsmith.engine.data_sets import DataSet
from shardsmith.engine.file_sets import FileSet
from shardsmith.engine.jobs import Jobs
from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records, check
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Step
from shardsmith.sources.listing.layout import NoFiles
from shardsmith.steps.dedup.field_values import FieldValues, compared_type
from shardsmith.steps.dedup.settings import SeenSet
from shardsmith.steps.dedup.token_texts import DecodeIds, EncodeAndDecode, StoredTokenizer
from shardsmith.steps.read.guesses import sources_by_name
from shardsmith.steps.read.inputs import file_sets
from shardsmith.steps.read.parts import Archive, InputPart, divide
from shardsmith.steps.read.settings import Source
from shardsmith.steps.read.step import reading
from shardsmith.steps.tokenize.content import Documents
from shardsmith.steps.tokenize.model import checksums_of
from shardsmith.steps.tokenize.tokenized import Tokenized, decodes_exactly, restoring
from shardsmith.steps.where.step import Where

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config

KEY = "dedup: against"
_SPLIT = "seen"
_CURE = "Name the files that it was made from instead, or compare a field that it has kept, with `by`."


@dataclass
class Group:
    sets: list[Records] = field(default_factory=list)
    for_sources: dict[str, Stage] = field(default_factory=dict)
    """By source, the stage that its texts pass through before they are compared with these sets, if they need one."""

    def prepared(self, part: Part) -> Part:
        return part.then(self.for_sources[str(part.source)]) if self.for_sources else part

    def parts(self, jobs: Jobs) -> list[tuple[Part, Records]]:
        return [(part, records) for records in self.sets for part in parts_of(jobs, records)]


def groups_of(given: Sequence[SeenSet], by: str | None, sources: Sequence[Records]) -> list[Group]:
    """Raises if a set could not be compared with the sources' records as they are at this step."""
    config, groups = sources[0].run.config, dict[str, Group]()
    if not by:
        _require_texts(sources)
    sources_tokenizer = None if by else next(filter(None, map(_inexact_tokenizer, _tokenized(sources))), None)
    for seen, source, files in _found(given, sources[0]):
        if seen.by and not by:
            raise ShardsmithError(f"`{KEY}`: {seen.path} has a `by`, and the step has none. Set it there too.")
        step: Step
        tokenizer = sources_tokenizer
        if by:
            step = _TakeField(seen.by or by, [fields.type_of(records.schema, by) for records in sources])
        elif (data := files.data_set) and data.tokenizer and not seen.text:
            _require_whole_documents(data)
            _require_same_kind(seen, _kind(config, source, data), sources)
            step, tokenizer = TakeIds(files), _shared_tokenizer(data, sources_tokenizer)
        else:
            _require_same_kind(seen, _kind(config, source, None), sources)
            step = TakeTexts(config.text_of(source))
        content = _content(config, source)
        records = Records([files], content, [*([Where(seen.where)] if seen.where else []), step], sources[0].run)
        try:
            for each in records.steps:
                check(each, [records])
        except ShardsmithError as error:
            raise ShardsmithError(
                f"`{KEY}`: {error} An item can say how it is read, as in {{path: …, {'by' if by else 'text'}: FIELD}}."
            ) from None
        if tokenizer and not (isinstance(step, TakeIds) and _inexact_tokenizer(step.data)):
            records.add(EncodeAndDecode(tokenizer))
        records.finish()
        stages = _for_sources(tokenizer, bool(sources_tokenizer), sources) if tokenizer else {}
        groups.setdefault(serial.fingerprint(stages), Group(for_sources=stages)).sets.append(records)
    return list(groups.values())


def _content(config: Config, source: Source) -> Content:
    if not (tuning := config.tuning_of(source)):
        return Documents(config, config.text_of(source))
    from shardsmith.steps.examples.compared import ComparedExamples

    return ComparedExamples(config, tuning)


def _for_sources(tokenizer: StoredTokenizer, is_theirs: bool, sources: Sequence[Records]) -> dict[str, Stage]:
    """No text may pass through the tokenizer twice, since an unknown token's spelling would become other tokens."""
    if is_theirs and sources[0].is_stored:  # All sources are then compared by what their ids decode to.
        return {}

    def stage(records: Records) -> Stage:
        is_decoded = is_theirs and isinstance(records.content, Tokenized) and not records.content.has_kept_text
        return EncodeAndDecode(tokenizer, only_with_unknown=is_decoded)

    return {records.name: stage(records) for records in sources}


def _found(given: Sequence[SeenSet], first: Records) -> Iterator[tuple[SeenSet, Source, FileSet]]:
    """All files and all splits of a set are read, whatever `limit` says."""
    config, output = first.run.config, first.run.cache.output
    for seen in given:
        if any(lies_within(seen.path, folder) for folder in (config.output, str(output))):
            raise ShardsmithError(
                f"`{KEY}`: {seen.path} is this run's own output, so a second run would drop every document. "
                "Choose another `output`."
            )
        if hidden := _data_sets_within(seen.path, str(output)):
            raise ShardsmithError(
                f"`{KEY}`: {seen.path} covers data sets, which are read only where they are named. "
                f"List them, as in [{', '.join(hidden[:3])}]."
            )
    sources = [
        Source(split=_SPLIT, kind=seen.kind, **seen.model_dump(exclude={"by", "kind", "where"})) for seen in given
    ]
    if len(names := [source.name for source in sources if source.name]) > len(set(names)):
        raise ShardsmithError(f"`{KEY}`: two items have the same `name`. Give each its own.")
    config = config.model_copy(update={"input": sources, "limit": None})
    try:
        sets = {files.source: files for files in file_sets(config, output)}
    except NoFiles as error:
        raise ShardsmithError(f"`{KEY}`: no data set or data file matches {error.place}. Check the path.") from None
    for seen, (name, source) in zip(given, sources_by_name(config).items(), strict=True):
        if name not in sets or not any(file.size for file in sets[name].files):
            raise ShardsmithError(f"`{KEY}`: {seen.path} has no records. Check the path, or leave it out.")
        if (data := sets[name].data_set) and data.is_pickled:
            raise ShardsmithError(
                f"`{KEY}`: the values of {seen.path} are pickled, and unpickling can run code. "
                "Name the files that it was made from instead."
            )
        yield seen, source, sets[name]


def _data_sets_within(path: str, output: str) -> list[str]:
    """Return the data sets that a local glob matches or a folder holds. A listing of inputs would pass over them."""
    if "://" in path or DataSet.at(path := os.path.expanduser(path)):
        return []
    pattern = glob.escape(path) if os.path.exists(path) else path
    folders = glob.glob(os.path.join(pattern, "")) + glob.glob(os.path.join(pattern, "*", ""))
    return sorted(os.path.normpath(name) for name in folders if DataSet.at(name) and not lies_within(name, output))


def lies_within(path: str, folder: str) -> bool:
    path, folder = (name if "://" in name else os.path.realpath(os.path.expanduser(name)) for name in (path, folder))
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def parts_of(jobs: Jobs, records: Records) -> Iterator[Part]:
    """A file that cannot be sought is one part, however large it is."""
    for part in divide(replace(records.files, reading=records.reading)):
        whole = InputPart(part.origin, part.files, weight=part.weight) if isinstance(part, Archive) else part
        read = reading(jobs, whole, records.read_schema)
        yield replace(read, identity=serial.fingerprint(read.pipeline.loader)).then(*records.stages)


def _tokenized(sources: Sequence[Records]) -> list[DataSet]:
    """Return the data sets among the sources whose ids the run takes over."""
    return [data for records in sources if (data := records.files.data_set) and isinstance(records.content, Tokenized)]


def _require_texts(sources: Sequence[Records]) -> None:
    for records in sources:
        if not records.content.is_compared_by_text:
            raise ShardsmithError(
                f"`{KEY}` compares texts, and the records of the source {records.name} are not compared by one. "
                "Name the field to compare in `by`, or the text in `text`."
            )
    if sources[0].is_stored and sources[0].run.config.overlong == "truncate" and _tokenized(sources):
        raise ShardsmithError(
            f"`{KEY}` would compare texts that `overlong: truncate` has cut, since a source is tokenized already. "
            "Truncate in a later run."
        )


def _require_whole_documents(data: DataSet) -> None:
    config = data.manifest["config"]
    problems = {
        "holds rows, in which documents are cut and joined": config["sequence_length"],
        "holds documents that `overlong: truncate` may have cut": config["overlong"] == "truncate",
        "has several texts in a record": data.has_pairs
        or data.has_sentence_pairs
        or not (config["columns"] or data.has_masks or len(data.token_columns) == 1),
    }
    for problem in filter(problems.get, problems):
        raise ShardsmithError(f"`{KEY}`: {data.location} {problem}, so their copies would not be found. {_CURE}")


def _kind(config: Config, source: Source, data: DataSet | None) -> str:
    """Return what a source holds. Records of different kinds never have the same text."""
    if data and data.tokenizer:
        return "tokenized fine-tuning examples" if data.has_masks else "documents"
    if config.tuning_of(source):
        return "fine-tuning examples"
    text = config.text_of(source)
    return f"records of {len(text)} texts" if isinstance(text, dict) and len(text) > 1 else "documents"


def _require_same_kind(seen: SeenSet, kind: str, sources: Sequence[Records]) -> None:
    config = sources[0].run.config
    given = sources_by_name(config)
    if kind not in (kinds := {_kind(config, given[records.name], records.files.data_set) for records in sources}):
        raise ShardsmithError(
            f"`{KEY}`: {seen.path} is read as {kind}, and the input as {' and '.join(sorted(kinds))}, so nothing "
            "would match. Name files that hold the same kind, with the `text`, `chat` or `prompt` that they need, "
            "or compare a field with `by`."
        )


def _stored_tokenizer(data: DataSet) -> StoredTokenizer:
    assert data.tokenizer
    parses = bool(data.manifest["config"].get("parse_special_tokens"))
    newline = data.tokenizer["added"].get("newline")
    return StoredTokenizer(data.location, sorted(checksums_of(data.manifest)), newline, parses)


def _inexact_tokenizer(data: DataSet) -> StoredTokenizer | None:
    """Return the data set's tokenizer if its ids may not decode to the very text."""
    tokenizer = _stored_tokenizer(data)
    is_exact = tokenizer.newline is None and not tokenizer.parses_special_tokens and decodes_exactly(data.location)
    return None if is_exact else tokenizer


def _shared_tokenizer(data: DataSet, of_sources: StoredTokenizer | None) -> StoredTokenizer | None:
    """Return the tokenizer that both sides must have passed through, if there is one."""
    tokenizer = _inexact_tokenizer(data)
    if tokenizer and of_sources and not tokenizer.is_like(of_sources):
        raise ShardsmithError(
            f"`{KEY}`: {data.location} and the source {of_sources.location} have different tokenizers, and neither "
            f"gives a text back as it was. {_CURE}"
        )
    return tokenizer or of_sources


class TakeTexts(Step):
    name = "text"
    reads_text = True

    def __init__(self, text: str | dict[str, str]) -> None:
        self._text = text

    def stages(self, records: Records) -> Sequence[Stage]:
        """Where the readers give the text themselves, only a job would find that its field is missing."""
        if records.reads_documents and isinstance(self._text, str):
            with suppress(InputError):  # The fields that are not read need not be sound.
                fields.type_of(records.probe.fields, self._text)
        return ()


class TakeIds(Step):
    def __init__(self, files: FileSet) -> None:
        assert files.data_set
        self.data, self._column = files.data_set, restoring(files).ids

    def stages(self, records: Records) -> Sequence[Stage]:
        return [DecodeIds(_stored_tokenizer(self.data), self._column)]


class _TakeField(Step):
    name = "by"

    def __init__(self, path: str, wanted: Sequence[pa.DataType]) -> None:
        """`wanted` has the field's type in each source."""
        self._path, self._wanted = path, wanted

    @property
    def fields(self) -> Sequence[str]:
        return [self._path]

    def stages(self, records: Records) -> Sequence[Stage]:
        type = fields.type_of(records.schema, self._path)
        if not any(types.holds_same(compared_type(type), compared_type(wanted)) for wanted in self._wanted):
            raise FieldError(f"`{self._path}` is {type} here, but {self._wanted[0]} in the input")
        return [FieldValues(self._path)]
