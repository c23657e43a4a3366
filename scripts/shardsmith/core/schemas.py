"""The records' schema as JSON."""

import base64
from typing import Any

import pyarrow as pa


def to_json(schema: pa.Schema) -> dict[str, Any]:
    """`columns` is for people; `arrow` is the exact schema in Arrow's IPC encoding."""
    return {
        "columns": {column.name: str(column.type) for column in schema},
        "arrow": base64.b64encode(schema.serialize()).decode(),
    }


def from_json(description: dict[str, Any]) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(description["arrow"])))
