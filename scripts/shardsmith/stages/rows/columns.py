"""The columns of fixed-length rows: their types, and their values for a packing's rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core.types import noting_ids
from shardsmith.stages.rows.packed import Packed

TYPES = {
    "input_ids": pa.int32(),
    "attention_mask": pa.int8(),
    "token_type_ids": pa.int8(),
    "special_tokens_mask": pa.int8(),
    "position_ids": pa.int32(),
}


@dataclass(frozen=True)
class Layout:
    length: int
    packing: str
    columns: dict[str, str] | None  # new name: one of config.ROW_COLUMNS. None is `tokens` alone.
    pad_id: int
    special_ids: list[int]

    @property
    def wanted(self) -> dict[str, str]:
        return self.columns or {"tokens": "tokens"}


def schema(layout: Layout, id_type: pa.DataType) -> pa.Schema:
    types = {"tokens": id_type, **TYPES}
    fields = {name: pa.list_(types[column], layout.length) for name, column in layout.wanted.items()}
    return noting_ids(pa.schema(fields), layout.wanted)


def render(packed: Packed, layout: Layout, fields: pa.Schema) -> pa.RecordBatch:
    columns = _Columns(packed, layout)
    arrays = (pa.array(getattr(columns, column)()) for column in layout.wanted.values())
    return pa.record_batch([pa.FixedSizeListArray.from_arrays(flat, layout.length) for flat in arrays], schema=fields)


class _Columns:
    """A method per column, which gives its rows end to end."""

    def __init__(self, packed: Packed, layout: Layout) -> None:
        self._packed, self._layout = packed, layout
        self._size = len(packed.fills) * layout.length

    @cached_property
    def _real(self) -> NDArray[np.bool_]:
        fills = self._packed.fills
        runs = np.stack([fills, self._layout.length - fills], axis=1).ravel()
        return np.repeat(np.tile([True, False], len(fills)), runs)

    def _padded(self, values: NDArray[Any], filler: int) -> NDArray[Any]:
        if len(values) == self._size:
            return values
        padded = np.full(self._size, filler, values.dtype)
        padded[self._real] = values
        return padded

    def tokens(self) -> NDArray[Any]:
        return self._padded(self._packed.tokens, self._layout.pad_id)

    def input_ids(self) -> NDArray[np.int32]:
        return self._padded(self._packed.tokens.astype(np.int32), self._layout.pad_id)

    def attention_mask(self) -> NDArray[np.int8]:
        return self._real.view(np.int8)

    def token_type_ids(self) -> NDArray[np.int8]:
        return np.zeros(self._size, np.int8)

    def special_tokens_mask(self) -> NDArray[np.int8]:
        special = np.zeros(max(self._layout.special_ids, default=0) + 2, np.int8)  # higher ids clip to the last
        special[self._layout.special_ids] = 1
        return self._padded(special.take(self._packed.tokens, mode="clip"), 1)

    def position_ids(self) -> NDArray[np.int32]:
        segments = self._packed.segments.astype(np.int32)
        positions = np.arange(len(self._packed.tokens), dtype=np.int32)
        positions -= np.repeat(np.cumsum(segments, dtype=np.int32) - segments, segments)
        return self._padded(positions, 0)
