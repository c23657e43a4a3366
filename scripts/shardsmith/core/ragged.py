"""Rows of unequal length as two flat arrays: how texts enter an engine and how ids leave it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays


def id_type(vocab_size: int) -> np.dtype[Any]:
    return np.dtype(np.uint16 if vocab_size <= 1 << 16 else np.uint32)


@dataclass(frozen=True)
class Ragged:
    """Row i is `values[offsets[i] : offsets[i + 1]]`. The offsets run from 0 to the end of the values."""

    values: NDArray[Any]
    offsets: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> NDArray[Any]:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def rows(self, start: int, stop: int) -> Self:
        offsets = self.offsets[start : stop + 1]
        return type(self)(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    @classmethod
    def from_strings(cls, texts: Sequence[str]) -> Self:
        return cls.from_rows([np.frombuffer(text.encode(), np.uint8) for text in texts], np.dtype(np.uint8))

    @classmethod
    def from_rows(cls, rows: Sequence[NDArray[Any]], dtype: np.dtype[Any]) -> Self:
        offsets = arrays.running(np.fromiter(map(len, rows), np.int64, len(rows)))
        return cls(np.concatenate([np.empty(0, dtype), *rows], dtype=dtype, casting="unsafe"), offsets)

    @classmethod
    def from_arrow(cls, array: pa.Array) -> Self:
        """A view of a large_string or large_binary array, or of a large_list of numbers. Neither may have nulls."""
        is_text = not pa.types.is_large_list(array.type)
        return cls(arrays.content(array) if is_text else arrays.numbers(array), arrays.offsets(array))

    def to_lists(self) -> pa.LargeListArray:
        return arrays.of_lists(arrays.of_numbers(self.values), self.offsets)

    def to_binary(self) -> pa.LargeBinaryArray:
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.values)]
        return pa.Array.from_buffers(pa.large_binary(), len(self), buffers)

    def to_strings(self) -> list[str]:
        buffers = pa.py_buffer(self.offsets), pa.py_buffer(self.values)
        return list(pa.LargeStringArray.from_buffers(len(self), *buffers).to_pylist())

    def lines(self) -> tuple[Self, NDArray[np.int64]]:
        """The lines of texts, without their ends, and the offsets of each text's lines among them."""
        is_end = self.values == ord("\n")
        ends = np.flatnonzero(is_end) + 1
        bounds = np.sort(np.concatenate([ends, self.offsets]), kind="stable")
        bounds = bounds[np.append(True, bounds[1:] != bounds[:-1])]
        lines = type(self)(self.values[~is_end], bounds - np.searchsorted(ends, bounds, "right"))
        return lines, np.searchsorted(bounds, self.offsets)

    def framed(self, before: int | None, first: NDArray[np.bool_], after: int | None, last: NDArray[np.bool_]) -> Self:
        """With `before` at the start of the rows in `first`, and `after` at the end of those in `last`."""
        if before is None and after is None:
            return self
        opens, closes = first & (before is not None), last & (after is not None)
        offsets = self.offsets.copy()
        offsets[1:] += np.cumsum(opens.astype(np.int64) + closes)
        values = np.empty(offsets[-1], self.values.dtype)
        source, width = np.ascontiguousarray(self.values).view(np.uint8), values.itemsize
        bounds, places = self.offsets * width, (offsets[:-1] + opens) * width
        arrays.copy_runs(source, bounds[:-1], np.diff(bounds), values.view(np.uint8), places)
        for token, places in (before, offsets[:-1][opens]), (after, offsets[1:][closes] - 1):
            if token is not None:
                values[places] = token
        return type(self)(values, offsets)
