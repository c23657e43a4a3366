"""The keys for JSON and CSV files whose form cannot be told for sure."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from shardsmith.engine.settings import Text, from_text

KEYS = "json_field", "json_orient", "csv_escape", "csv_columns"

JsonField = Annotated[
    Text | None,
    BeforeValidator(from_text),
    Field(description="The dotted path of the records within a JSON file's one object, such as data."),
]
JsonOrient = Annotated[
    Literal["columns", "index", "split"] | None,
    BeforeValidator(from_text),
    Field(description="A JSON file is one table in this form of pandas' to_json, or has an array for each column."),
]
CsvEscape = Annotated[
    Literal["\\"] | None,
    BeforeValidator(from_text),
    Field(description="A backslash, if that stands before a quote within a quoted cell, as Spark writes it."),
]
CsvColumns = Annotated[
    Annotated[list[Text], Field(min_length=1)] | None,
    BeforeValidator(from_text),
    Field(description="The names of the columns of a CSV file that has no header."),
]
