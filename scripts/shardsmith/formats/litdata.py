"""Chunks for litdata's StreamingDataset: records, or bare token ids for its TokensLoader."""

import json
import struct
from pathlib import PurePosixPath

import pyarrow as pa

from shardsmith.core import types
from shardsmith.core.files import fingerprint
from shardsmith.formats import samples
from shardsmith.formats.base import Format, Options, OwnIndex
from shardsmith.formats.samples import Column
from shardsmith.storage.receipts import Shard

_DTYPE_CODES = {
    **{"int8": 0, "int16": 1, "int32": 2, "int64": 3, "uint8": 4, "uint16": 5, "uint32": 6, "uint64": 7},
    **{"float16": 8, "float32": 9, "float64": 10, "bool": 13},
}


def _for_tokens_loader(schema: pa.Schema, options: Options) -> bool:
    if loader := options.get("loader"):
        return bool(loader == "tokens")
    return schema.names == ["tokens"] and types.is_lone_token_column(schema)


def check(schema: pa.Schema, options: Options) -> None:
    if _for_tokens_loader(schema, options):
        types.require_lone_token_column("litdata with `loader: tokens`", schema, "set `litdata: {loader: records}`")
    samples.check("litdata", schema)


def _column(name: str, type: pa.DataType) -> Column:
    numbers = types.numbers_in(type)
    if numbers is None:
        return Column(name, type, "str" if types.is_text(type) else "bytes")
    code, shape = _DTYPE_CODES[numbers.dtype.name], numbers.shape
    if shape is None or len(shape) == 1:
        return Column(name, type, f"no_header_numpy:{code}")
    if shape:
        return Column(name, type, "numpy", header=struct.pack(f"<{2 + len(shape)}I", code, len(shape), *shape))
    if numbers.dtype.kind == "b":
        return Column(name, type, "bool")
    if numbers.dtype.kind == "f":
        return Column(name, type, "float", stored_as="<f8")
    return Column(name, type, "int", stored_as="<i8")


def _columns(schema: pa.Schema, options: Options) -> list[Column]:
    has_size = not _for_tokens_loader(schema, options)
    return [_column(column.name, column.type)._replace(has_size=has_size) for column in schema]


def _index(shards: list[Shard], schema: pa.Schema, options: Options) -> str:
    tokens = _for_tokens_loader(schema, options)
    leaf: dict[str, object] = {"type": None, "context": None, "children_spec": []}
    record = {"type": "builtins.dict", "context": json.dumps(schema.names), "children_spec": [leaf] * len(schema)}
    chunks = [
        {
            "chunk_bytes": samples.unpacked_bytes(shard),
            "chunk_size": shard["records"],
            "dim": shard["tokens"] if tokens else None,
            "filename": PurePosixPath(shard["files"][0]["path"]).name,
        }
        for shard in shards
    ]
    config = {
        "chunk_bytes": max(map(samples.unpacked_bytes, shards)),
        "chunk_size": None,
        "compression": options.get("compression"),
        "data_format": [column.encoding for column in _columns(schema, options)],
        "data_spec": json.dumps([1, leaf if tokens else record]),
        "encryption": None,
        "item_loader": "TokensLoader" if tokens else "PyTreeLoader",
    }
    # The reader uses `updated_at` only to name its cache, and the chunks' names depend on their content.
    return json.dumps({"chunks": chunks, "config": config, "updated_at": fingerprint(chunks, config)})


FORMAT = Format(
    files=["litdata/{}.bin"],
    check=check,
    writer=lambda schema, options, folder: samples.Writer("litdata", _columns(schema, options), b"", options, folder),
    reader=lambda paths, schema, options: samples.Reader(paths[0], _columns(schema, options), schema, options),
    options={"loader": [None, "tokens", "records"], "compression": samples.COMPRESSIONS},
    compressed_files={"zstd": ["litdata/{}.zstd.bin"]},
    unpacks=samples.unpacks,
    own_index=OwnIndex("litdata/index.json", _index),
)
