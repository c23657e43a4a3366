"""The keys for files whose kind or form cannot be told for sure."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from shardsmith.engine.settings import Text, from_text
from shardsmith.sources import registry

KEYS = "kind", "json_field", "json_orient", "csv_escape", "csv_columns"


def _registered(name: str) -> str:
    if name not in (names := registry.names()):
        raise ValueError(f"there is no such kind of input. Choose one of {', '.join(names)}, or add it in `plugins`")
    return name


KindName = Annotated[
    Annotated[Text, AfterValidator(_registered)] | None,
    BeforeValidator(from_text),
    Field(description="The kind of all files, such as `csv`. Default: by suffix and first bytes."),
]
JsonField = Annotated[
    Text | None,
    BeforeValidator(from_text),
    Field(description="The dotted path of the records within a JSON file's one object."),
]
JsonOrient = Annotated[
    Literal["columns", "index", "split"] | None,
    BeforeValidator(from_text),
    Field(description="A JSON file is one table, in this form of pandas' `to_json`."),
]
CsvEscape = Annotated[
    Literal["\\"] | None,
    BeforeValidator(from_text),
    Field(description="What escapes a quote within a CSV cell, as in Spark's files."),
]
CsvColumns = Annotated[
    Annotated[list[Text], Field(min_length=1)] | None,
    BeforeValidator(from_text),
    Field(description="The names of the columns of a CSV file that has no header."),
]
