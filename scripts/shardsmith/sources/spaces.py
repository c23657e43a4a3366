"""Finds line ends, white space and invalid UTF-8 in a whole buffer at a time."""

import re
from functools import cache
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

try:
    from shardsmith.sources import _scanning

    scanning = _scanning
except ImportError:  # installed without a compiler
    scanning = None  # type: ignore[assignment]

Bytes: TypeAlias = bytes | bytearray | memoryview
Positions: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

WHITE_SPACE = (
    "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
"""What `str.isspace` accepts."""
LINE_END = ord("\n")
_FEW = 32


def spaces_pattern(characters: str, encoding: str) -> bytes:
    """Return a regular expression for any number of `characters` in `encoding`, leaving out those that it lacks."""
    encoded = [character.encode(encoding, "ignore") for character in characters]
    narrow = b"".join(re.escape(sequence) for sequence in encoded if len(sequence) == 1)
    return b"(?>(?:%b)*)" % b"|".join([b"[%b]++" % narrow, *(sequence for sequence in encoded if len(sequence) > 1)])


def is_white(data: Bytes) -> bool:
    return _white_run().fullmatch(data) is not None


def are_white(data: Bytes, starts: Positions, stops: Positions) -> Mask:
    """Return which ranges are empty or all white space. Undecided ranges advance together, a character at a time.

    Arrow's `utf8_is_space` takes a third more instructions, and importing `pyarrow.compute` adds 190 million to a job.
    """
    codes = np.frombuffer(data, np.uint8)
    widths, last_bytes, wide = _tables()
    white: Mask = starts == stops
    if not len(codes):
        return white
    undecided = np.flatnonzero(last_bytes[codes.take(stops - 1, mode="clip")] & ~white)
    cursors = starts[undecided]
    while len(undecided) > _FEW:
        steps = widths[codes[cursors]]
        if len(long := np.flatnonzero(steps > 1)):
            first, second, third = (codes.take(cursors[long] + i, mode="clip").astype(np.int64) for i in range(3))
            steps[long] *= np.isin(first << 16 | second << 8 | third * (steps[long] == 3), wide)
        cursors = cursors + steps
        left = stops[undecided] - cursors
        white[undecided[left == 0]] = True
        going = (steps > 0) & (left > 0)
        undecided, cursors = undecided[going], cursors[going]
    for index, cursor in zip(undecided.tolist(), cursors.tolist(), strict=True):
        white[index] = _white_run().fullmatch(data, cursor, stops[index]) is not None
    return white


def lines_of(data: bytes) -> tuple[Positions, Positions]:
    """Return where each line starts and stops, without its line end."""
    stops = np.flatnonzero(np.frombuffer(data, np.uint8) == LINE_END)
    if data and not data.endswith(b"\n"):
        stops = np.append(stops, len(data))
    starts = np.zeros_like(stops)
    np.add(stops[:-1], 1, out=starts[1:])
    return starts, stops


def count_line_ends(data: Bytes) -> int:
    """Count LF bytes, many times faster than `bytes.count`."""
    return int(line_ends_before(data, np.array([len(data)]))[0])


def line_ends_before(data: Bytes, positions: Positions) -> Positions:
    """Count the line ends before each of some ascending positions."""
    if scanning is None:
        return np.searchsorted(np.flatnonzero(np.frombuffer(data, np.uint8) == LINE_END), positions)
    counts = np.empty(len(positions), np.int64)
    scanning.line_ends_before(data, np.ascontiguousarray(positions, np.int64), counts)
    return counts


def occurrences(data: bytes, wanted: bytes) -> Positions:
    """Return where `wanted` starts, as `bytes.split` would find it, but without copying the text in between."""
    if scanning is None:
        return np.array([match.start() for match in re.finditer(re.escape(wanted), data)], np.int64)
    starts = np.empty(len(data) // len(wanted), np.int64)
    return starts[: scanning.occurrences(data, wanted, starts)]


def is_utf8(data: Bytes) -> bool:
    """Validate without a copy, which `bytes.decode` would make."""
    if scanning is not None:
        return scanning.is_utf8(data)
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


@cache
def _white_run() -> re.Pattern[bytes]:
    return re.compile(spaces_pattern(WHITE_SPACE, "utf-8"))


@cache
def _tables() -> tuple[Positions, Mask, Positions]:
    """Return look-up tables of UTF-8 white space: length by first byte, possible last bytes, multi-byte sequences."""
    encoded = [character.encode() for character in WHITE_SPACE]
    widths, last_bytes = np.zeros(256, np.int64), np.zeros(256, np.bool_)
    for sequence in encoded:
        widths[sequence[0]], last_bytes[sequence[-1]] = len(sequence), True
    wide = [int.from_bytes(sequence.ljust(3, b"\0")) for sequence in encoded if len(sequence) > 1]
    return widths, last_bytes, np.array(wide, np.int64)
