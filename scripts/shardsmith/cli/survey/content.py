"""Guesses the config keys with which the files of one kind should be read."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from shardsmith import sources
from shardsmith.cli.survey import charsets, documents, fields, layouts, pages, sample
from shardsmith.cli.survey.files import size_of, with_joined
from shardsmith.core.errors import InputError
from shardsmith.sources.base import Reading, Rejected
from shardsmith.sources.kind import Kind
from shardsmith.sources.kinds import dialects
from shardsmith.sources.listing.classes import classes_of
from shardsmith.sources.listing.discover import Found, evenly, join_of
from shardsmith.sources.names import kind_by_name
from shardsmith.trainers.base import Holds

_DIALECT_NOTES = {
    "json_field": "the records lie under this key",
    "json_orient": "each file is one table",
    "csv_escape": "a quote within a cell has a backslash before it",
    "csv_columns": "the first row looks like a record, not a header",
}
_SAMPLED_FILES = 4
_MOST_COMPARED_FILES = 64
_ENCODING_SAMPLE = 4 << 20


@dataclass
class Content:
    kind: Kind
    files: list[Found]
    keys: dict[str, Any] = field(default_factory=dict)
    """Values for the config keys that say how to read the files."""
    notes: dict[str, str] = field(default_factory=dict)
    holds: Holds = "text"
    """One of text, examples, images, ids and records."""
    columns: dict[str, str] | None = None
    layout: layouts.GuessedKeys | None = None
    """Its keys take the place of `text`, which then only serves to sample the files."""

    records: list[fields.Record] = field(default_factory=list)
    """Its sample."""
    rejected: list[Rejected] = field(default_factory=list)
    """The lines of its sample that are no JSON."""

    @property
    def reading(self) -> Reading:
        keys = {key: value for key, value in self.keys.items() if key != "steps"}
        if self.holds == "text":
            return replace(sample.AS_TEXT, **keys)
        classes, depth = classes_of(self.files) or (None, 1)
        joined = join.schema if (join := join_of(self.files)) else None
        return replace(
            sample.AS_RECORDS, columns=self.columns, classes=classes, class_depth=depth, joined=joined, **keys
        )

    def choose(self, key: str, value: Any, note: str) -> None:
        self.keys[key], self.notes[key] = value, note


def guess_content(kind: Kind, files: list[Found]) -> Content:
    content = Content(kind, files)
    if kind.name in pages.KINDS:
        content.choose("kind", kind.name, "a document for each page, in the encoding that it declares")
        content.choose("steps", ["extract"], "keeps a page's main text; {extract: trafilatura} is better and slower")
        return content
    if not kind.is_binary:
        _choose_encoding(content)
        _choose_dialect(content)
    if kind.is_plain_text:
        _choose_documents(content)
    else:
        _choose_fields(content)
    return content


def for_messages(content: Content, takes_prompts: bool) -> Content:
    """Return the content as it is read for a trainer that takes conversations."""
    if takes_prompts and (bare := layouts.bare_prompts(content.records, True)):
        keys = {key: value for key, value in content.keys.items() if key != "text"}
        return replace(content, holds="examples", layout=bare, keys=keys)
    return replace(content, layout=content.layout and content.layout.as_messages())


def by_layout(content: Content) -> list[Content]:
    """Return a content for each layout of fine-tuning examples among the files, the largest first.

    Files without examples are then left out, unless they are the larger part and hold text: then the examples are.
    Files that are all alike stay together. Of many files, all are read only if a sample of them is not alike.
    """
    has_no_examples = content.kind.is_plain_text or content.kind.name in pages.KINDS
    if has_no_examples or content.holds in ("images", "ids") or len(content.files) < 2:
        return [content]
    reading = replace(content.reading, text=None)

    @cache
    def layout_of(file: Found) -> str:
        with suppress(InputError):  # Such a file is no example's, and is named among those that are left out.
            records = fields.records_of(file, content.kind, reading, [])
            text = next(iter(fields.text_fields(records)), None)
            if (layout := layouts.recognise(records, text)) and layout.is_fine_tuning:
                return repr((layout, layouts.fields_of(records)))
        return ""

    # Files whose names differ only in their numbers are likely to be shards of one data set.
    one_per_name = list({re.sub(r"\d+", "", file.name): file for file in content.files}.values())
    compared = *evenly(content.files, _MOST_COMPARED_FILES), *evenly(one_per_name, _MOST_COMPARED_FILES)
    if len(set(map(layout_of, compared))) < 2:
        return [content]
    groups: dict[str, list[Found]] = {}
    for file in content.files:
        groups.setdefault(layout_of(file), []).append(file)
    others = groups.pop("", [])
    if 2 * size_of(others) > size_of(content.files) and (rest := guess_content(content.kind, others)).holds == "text":
        return [rest]
    return [guess_content(content.kind, own) for own in sorted(groups.values(), key=size_of, reverse=True)]


def metadata_encoding(files: list[Found]) -> tuple[str, str] | None:
    """Return the encoding of the joined metadata and a note on it, if it is not UTF-8, as a spreadsheet's often is."""
    if not (media := [file for file in files if file.joined]):
        return None
    tables = [file for file in with_joined(media) if file.name.rpartition("/")[2] == "metadata.csv"]
    if not tables or not (kind := kind_by_name("metadata.csv")):
        return None
    _choose_encoding(content := Content(kind, tables))
    if not content.keys:
        return None
    return content.keys["encoding"], content.notes["encoding"].replace("the files are", "metadata.csv is")


def _choose_encoding(content: Content) -> None:
    chosen = sample.enough(content.files, _ENCODING_SAMPLE)
    size = min(max(_ENCODING_SAMPLE // len(chosen), 1 << 16), sample.PIECE)
    heads = [sample.start_of(file, sample.AS_TEXT)[:size] for file in chosen]
    whole_lines = [(head.rpartition(b"\n")[0] or head) if len(head) == size else head for head in heads]
    # UTF-16 has NULs, and cannot be split into lines before it is decoded.
    evidence = heads[0] if b"\0" in heads[0] else charsets.undecodable_lines(whole_lines)
    if evidence and (encoding := charsets.guess(evidence)):
        content.keys["encoding"] = encoding
        starts = (sample.start_of(file, content.reading).decode(errors="replace") for file in chosen)
        word = next((word for start in starts for word in start.split() if not word.isascii()), None)
        content.notes["encoding"] = "a guess, as the files are not UTF-8" + (f": it gives {word[:20]}" if word else "")


def _choose_dialect(content: Content) -> None:
    paths = [file.path for file in sample.spread(content.files, _SAMPLED_FILES)]
    for key, value in dialects.shared_settings(paths, replace(sample.AS_RECORDS, **content.keys)).items():
        content.choose(key, value, _DIALECT_NOTES[key])


def _choose_documents(content: Content) -> None:
    chosen = sample.spread(content.files, 2 * _SAMPLED_FILES)
    starts = [sample.start_of(file, content.reading).decode(errors="replace").replace("\r\n", "\n") for file in chosen]
    if separator := documents.separator(starts):
        content.choose("separator", separator, "what stands between two documents")
    else:
        content.choose("documents", documents.layout(content.files, starts), "a guess: file | line | paragraph")


def _choose_fields(content: Content) -> None:
    content.holds = "records"
    reading = content.reading
    chosen = sample.spread([file for file in content.files if file.split == "train"], _SAMPLED_FILES)
    chosen = chosen or sample.spread(content.files, _SAMPLED_FILES)
    if content.kind.is_binary and (columns := fields.image_columns(sources.schema(chosen[0].path, reading))):
        content.holds, content.columns = "images", columns
        return
    records = [record for file in chosen for record in fields.records_of(file, content.kind, reading, content.rejected)]
    if names := fields.id_columns(records):
        content.holds, content.columns = "ids", {name: name for name in names}
        return
    content.records, paths = records, fields.text_fields(records)
    content.layout = layouts.bare_prompts(records, False) or layouts.recognise(records, next(iter(paths), None))
    if content.layout and content.layout.is_fine_tuning:
        content.holds = "examples"
    elif paths:
        content.holds = "text"
        others = f"; others: {', '.join(path[:30] for path in paths[1:5])}" * (len(paths) > 1)
        content.choose("text", paths[0], f"the field that holds the text{others}")
