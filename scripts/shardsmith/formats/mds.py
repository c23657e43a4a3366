"""Shards for Mosaic's StreamingDataset."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from shardsmith.core import types
from shardsmith.formats import samples
from shardsmith.formats.base import Format, Options, OwnIndex
from shardsmith.formats.samples import Column
from shardsmith.storage.receipts import Shard

_ONE_DIMENSION_IN_32_BITS = bytes([1 << 2 | 2])


def _column(name: str, type: pa.DataType) -> Column:
    numbers = types.numbers_in(type)
    if numbers is None:
        return Column(name, type, "str" if types.is_text(type) else "bytes")
    dtype = "uint8" if numbers.dtype.kind == "b" else numbers.dtype.name
    if numbers.shape is None:
        return Column(name, type, f"ndarray:{dtype}", header=_ONE_DIMENSION_IN_32_BITS, has_length=True)
    if numbers.shape:
        return Column(name, type, f"ndarray:{dtype}:{','.join(map(str, numbers.shape))}", has_size=False)
    return Column(name, type, "int" if dtype == "int64" else dtype, has_size=False)


def _columns(schema: pa.Schema) -> list[Column]:
    return [_column(name, schema.field(name).type) for name in sorted(schema.names)]


def _config(schema: pa.Schema, options: Options) -> dict[str, Any]:
    columns = _columns(schema)
    return {
        "column_encodings": [column.encoding for column in columns],
        "column_names": [column.name for column in columns],
        "column_sizes": [samples.fixed_size(column) for column in columns],
        "compression": options.get("compression"),
        "format": "mds",
        "hashes": ["sha256"],
        "size_limit": None,
        "version": 2,
    }


def _writer(schema: pa.Schema, options: Options, folder: Path) -> samples.Writer:
    return samples.Writer("mds", _columns(schema), json.dumps(_config(schema, options)).encode(), options, folder)


def _index(shards: list[Shard], schema: pa.Schema, options: Options) -> str:
    config, entries = _config(schema, options), []
    for shard in shards:
        file = shard["files"][0]
        name, hashes = PurePosixPath(file["path"]).name, {"sha256": file["sha256"]}
        raw_data, zip_data = {"basename": name, "bytes": file["bytes"], "hashes": hashes}, None
        if config["compression"]:  # Mosaic then checks the hash of the compressed file alone.
            zip_data = raw_data
            raw_data = {"basename": name.removesuffix(".zstd"), "bytes": samples.unpacked_bytes(shard), "hashes": {}}
        entries.append({**config, "raw_data": raw_data, "samples": shard["records"], "zip_data": zip_data})
    return json.dumps({"shards": entries, "version": 2})


FORMAT = Format(
    files=["mds/{}.mds"],
    check=lambda schema, options: samples.check("mds", schema),
    writer=_writer,
    reader=lambda paths, schema, options: samples.Reader(paths[0], _columns(schema), schema, options),
    options={"compression": samples.COMPRESSIONS},
    compressed_files={"zstd": ["mds/{}.mds.zstd"]},
    unpacks=samples.unpacks,
    own_index=OwnIndex("mds/index.json", _index),
)
