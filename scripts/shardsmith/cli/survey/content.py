"""Guesses the config keys with which the files of one kind should be read."""

from dataclasses import dataclass, field, replace
from typing import Any

from shardsmith import sources
from shardsmith.cli.survey import charsets, documents, fields, layouts, sample
from shardsmith.sources.base import Reading
from shardsmith.sources.discover import Found, class_names

_SAMPLED_FILES = 4
_ENCODING_SAMPLE = 4 << 20


@dataclass
class Content:
    kind: str
    files: list[Found]
    keys: dict[str, str] = field(default_factory=dict)
    """Values for the config keys text, documents, separator and encoding."""
    notes: dict[str, str] = field(default_factory=dict)
    holds: str = "text"
    """One of text, examples, images, ids and records."""
    columns: dict[str, str] | None = None
    layout: layouts.Layout | None = None
    """Its keys take the place of `text`, which then only serves to sample the files."""

    @property
    def reading(self) -> Reading:
        keys: dict[str, Any] = self.keys
        if self.holds == "text":
            return replace(sample.AS_TEXT, **keys)
        return replace(sample.AS_RECORDS, columns=self.columns, classes=class_names(self.files), **keys)

    def choose(self, key: str, value: str, note: str) -> None:
        self.keys[key], self.notes[key] = value, note


def guess_content(kind: str, files: list[Found]) -> Content:
    content = Content(kind, files)
    if kind not in ("image", *sources.TABLES):
        _choose_encoding(content)
    if kind == "text":
        _choose_documents(content)
    else:
        _choose_fields(content)
    return content


def _choose_encoding(content: Content) -> None:
    chosen = sample.enough(content.files, _ENCODING_SAMPLE)
    size = max(_ENCODING_SAMPLE // len(chosen), 1 << 16)
    if encoding := charsets.guess([sample.start_of(file, sample.AS_TEXT)[:size] for file in chosen]):
        content.keys["encoding"] = encoding
        starts = (sample.start_of(file, content.reading).decode(errors="replace") for file in chosen)
        word = next((word for start in starts for word in start.split() if not word.isascii()), None)
        content.notes["encoding"] = "a guess, as the files are not UTF-8" + (f": it gives {word[:20]}" if word else "")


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
    has_schema = content.kind in ("image", *sources.TABLES)
    if has_schema and (columns := fields.image_columns(sources.schema(chosen[0].path, reading))):
        content.holds, content.columns = "images", columns
        return
    records = [record for file in chosen for record in fields.records_of(file, content.kind, reading)]
    if names := fields.id_columns(records):
        content.holds, content.columns = "ids", {name: name for name in names}
        return
    paths = fields.text_fields(records)
    content.layout = layouts.recognise(records, next(iter(paths), None))
    if content.layout and content.layout.is_fine_tuning:
        content.holds = "examples"
    elif paths:
        content.holds = "text"
        others = f"; others: {', '.join(path[:30] for path in paths[1:5])}" * (len(paths) > 1)
        content.choose("text", paths[0], f"the field that holds the text{others}")
