"""The records' schema as JSON."""

import base64
from typing import Any

import pyarrow as pa


def encode(schema: pa.Schema) -> str:
    """The exact schema, in Arrow's IPC encoding and Base64."""
    return base64.b64encode(schema.serialize()).decode()


def decode(text: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(text)))


def to_json(schema: pa.Schema) -> dict[str, Any]:
    """For the manifest, where `columns` is for people."""
    return {"columns": {column.name: str(column.type) for column in schema}, "arrow": encode(schema)}


def from_json(description: dict[str, Any]) -> pa.Schema:
    return decode(description["arrow"])
