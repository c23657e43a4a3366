"""A 128-bit hash of each record's content. It decides a record's split, so it must never change."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import types
from xxhash import xxh3_128_digest

from shardsmith.core import arrays, blocks
from shardsmith.core.column_names import FIRST, LAST, TEXT

Digests = NDArray[np.uint64]
"""Two columns, and a row per record."""

_WORD = np.dtype("<u8")


def of_records(block: pa.RecordBatch) -> Digests:
    """Of the texts if there are any, and else of all columns that are stored. A null counts as no text.

    A piece of a large document equals only another piece in the same place: first, middle or last.
    """
    texts, stored = blocks.named(block.schema, TEXT), blocks.visible(block.schema)
    digests = _combined([_of_column(block[name]) for name in texts or stored])
    if texts and stored and all(block[name].null_count for name in texts):
        has_none = ~np.any([arrays.valid(block[name]) for name in texts], axis=0)
        digests[has_none] = of_records(blocks.where(block.select(stored), has_none))
    for shift, name in enumerate((FIRST, LAST)):
        digests[:, 0] ^= (~blocks.flags(block, name)).astype(_WORD) << np.uint64(shift)
    return digests


def draws(digests: Digests) -> NDArray[np.uint32]:
    return (digests[:, 1] >> np.uint64(32)).astype(np.uint32)


def is_held_out(draws: NDArray[np.uint32], share: float) -> NDArray[np.bool_]:
    return draws < int(share * 2**32)


def _of_column(array: pa.Array) -> Digests:
    type = array.type
    if types.is_null(type) or not len(array):
        return np.zeros((len(array), 2), _WORD)
    if types.is_struct(type):
        digests = _combined([_of_column(child) for child in array.flatten()])
    elif types.is_map(type):
        digests = _of_column(array.cast(pa.list_(pa.struct([type.key_field, type.item_field]))))
    elif types.is_nested(type):
        digests = _of_lists(array.cast(pa.large_list(type.value_field)))
    elif type in (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()):
        digests = _of_stretches(arrays.content(array), arrays.offsets(array))
    else:
        values = _bytes_of(array)
        digests = _of_stretches(values.reshape(-1), np.arange(len(array) + 1) * values.shape[1])
    if array.null_count:
        digests[~arrays.valid(array)] = 0
    return digests


def _of_lists(array: pa.LargeListArray) -> Digests:
    offsets, items = arrays.offsets(array), arrays.items(array)
    if not types.is_primitive(items.type) or types.is_null(items.type) or not len(items):
        return _of_stretches(_of_column(items).reshape(-1), offsets * 16)
    values = _bytes_of(items)
    digests = _of_stretches(values.reshape(-1), offsets * values.shape[1])
    if items.null_count:  # only the lists that hold a null are hashed item by item
        nulls = arrays.running(~arrays.valid(items))
        rows = np.diff(nulls[offsets]) > 0
        digests[rows] = ~_of_stretches(_of_column(items).reshape(-1), offsets * 16)[rows]
    return digests


def _bytes_of(array: pa.Array) -> NDArray[np.uint8]:
    """A row for each value of a fixed width."""
    array = array.cast(pa.uint8()) if types.is_boolean(array.type) else array
    width = array.type.byte_width
    return np.frombuffer(array.buffers()[1], np.uint8, len(array) * width, array.offset * width).reshape(-1, width)


def _combined(columns: list[Digests]) -> Digests:
    if len(columns) == 1:
        return columns[0]
    return _of_stretches(np.hstack(columns).reshape(-1), np.arange(len(columns[0]) + 1) * 16 * len(columns))


def _of_stretches(data: Any, offsets: NDArray[Any]) -> Digests:
    """xxhash takes one buffer a call. The loop over them runs in C."""
    view, bounds = memoryview(data).cast("B"), offsets.tolist()
    digests = bytearray().join(map(xxh3_128_digest, map(view.__getitem__, map(slice, bounds, bounds[1:]))))
    return np.frombuffer(digests, _WORD).reshape(-1, 2)
