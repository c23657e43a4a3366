"""NumPy's .npy files, and the one in which a shard without an index of its own keeps where its records start."""

import re
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import types
from shardsmith.formats.base import Draft
from shardsmith.formats.disk import Data, write_draft
from shardsmith.formats.mapped import MappedFile

MAGIC = b"\x93NUMPY\1\0"
_LENGTH = re.compile(rb"'shape': \((\d+)")


def header(dtype: np.dtype[Any], shape: tuple[int, ...] | str) -> bytes:
    text = f"{{'descr': '{dtype.str}', 'fortran_order': False, 'shape': {shape}, }}"
    text += " " * (-(len(text) + 11) % 64) + "\n"
    return MAGIC + struct.pack("<H", len(text)) + text.encode()


def array(content: memoryview, type: pa.DataType) -> NDArray[Any]:
    """Not by NumPy's reader of headers: it calls `ast.parse`, which in Python 3.11 fails at random among threads."""
    numbers = types.numbers_in(type)
    assert numbers
    length = _LENGTH.search(content[:128])
    shape = (int(length[1]) if length else 0, *(numbers.shape or ()))
    expected = header(numbers.dtype, shape)
    if content[: len(expected)] != expected:
        raise ValueError(f"an array's header does not fit {type}")
    return np.frombuffer(content[len(expected) :], numbers.dtype).reshape(shape)


def write_offsets(folder: Path, records: int, ends: Iterable[Data]) -> Draft:
    """Write a 0 and then the `int64` ends of the records."""
    return write_draft(folder / "offsets", [header(np.dtype("<i8"), (records + 1,)), bytes(8)], ends)


def read_offsets(path: Path) -> NDArray[np.int64]:
    return array(MappedFile(path).view, pa.int64())
