"""Follows the strings and brackets of JSON through chunks, without parsing its values."""

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.errors import InputError
from shardsmith.sources.spaces import LINE_END, Mask, Positions

SPACE = b" \t\r\n"
_CHECK = "Correct it; `jq . FILE` checks a file"


def _one_of(codes: NDArray[np.uint8], characters: bytes) -> Mask:
    found: Mask = codes == characters[0]
    for character in characters[1:]:
        found |= codes == character
    return found


class Scanner:
    """Converts chunks to JSON Lines, and keeps the nesting depth and string state between them."""

    def __init__(self, name: str, is_array: bool, has_strings: bool = False) -> None:
        """With `has_strings` the array's items are strings, so white space between items cannot be told by depth."""
        self.name, self.is_array, self.has_strings = name, is_array, has_strings
        self.depth = self.line = self.records = 0
        self.in_string = self.escaped = self.closed = False

    def lines(self, chunk: bytes) -> bytes:
        codes = np.frombuffer(chunk, np.uint8).copy()
        positions, marks, steps, depths = self.marks(chunk)
        base = int(self.is_array)
        between = np.repeat(depths <= base, np.diff(positions + 1, prepend=0, append=len(codes)))
        kept = ~(between & _one_of(codes, SPACE)) | self.has_strings
        codes[positions[marks == LINE_END]] = ord(" ")
        if self.is_array:
            kept[positions[(steps > 0) & (depths[:-1] == 0)]] = False
            ends = positions[((marks == ord(",")) & (depths[1:] == 1)) | ((steps < 0) & (depths[1:] == 0))]
            codes[ends] = LINE_END
        else:
            ends = positions[(steps < 0) & (depths[1:] == 0)] + 1
            codes, kept = np.insert(codes, ends, LINE_END), np.insert(kept, ends, True)
        self.records += len(ends)
        self.advance(chunk, depths)
        return bytes(codes[kept])

    def marks(self, chunk: bytes) -> tuple[Positions, NDArray[np.uint8], Positions, Positions]:
        """Return the places and bytes of the structure, each one's change of depth, and the depths around them."""
        positions = self._structure(chunk)
        marks = np.frombuffer(chunk, np.uint8)[positions]
        steps = _one_of(marks, b"[{").astype(np.int64) - _one_of(marks, b"]}")
        depths = np.append(0, steps.cumsum()) + self.depth
        self._check_end(chunk, positions, steps, depths)
        return positions, marks, steps, depths

    def advance(self, chunk: bytes, depths: Positions) -> None:
        self.depth, self.line = int(depths[-1]), self.line + chunk.count(b"\n")

    def require_end(self) -> None:
        if self.depth or self.in_string:
            problem = "the file is cut short here, or a bracket or quote is never closed"
            raise InputError(self.name, problem, _CHECK, f"record {self.records + 1}")

    def _structure(self, chunk: bytes) -> Positions:
        """Return the positions of the brackets, commas and line ends outside strings."""
        plain = (b"_" + chunk[1:] if self.escaped else chunk).replace(b"\\\\", b"__").replace(b'\\"', b"__")
        codes = np.frombuffer(plain, np.uint8)
        positions = np.flatnonzero(_one_of(codes, b'"[]{},') | (np.frombuffer(chunk, np.uint8) == LINE_END))
        quotes = codes[positions] == ord('"')
        inside = np.logical_xor.accumulate(np.append(self.in_string, quotes))
        self.in_string, self.escaped = bool(inside[-1]), plain.endswith(b"\\")
        within = positions[inside[1:]]
        if len(broken := within[np.frombuffer(chunk, np.uint8)[within] == LINE_END]):
            raise self._error("a string is not closed on its line", chunk, int(broken[0]))
        outside: Positions = positions[~(inside[1:] | quotes)]
        return outside

    def _check_end(self, chunk: bytes, positions: Positions, steps: Positions, depths: Positions) -> None:
        if not self.is_array:
            if len(surplus := positions[depths[1:] < 0]):
                raise self._error("a bracket is closed that was never opened", chunk, int(surplus[0]))
            return
        closings = positions[(steps < 0) & (depths[1:] == 0)]
        end = 0 if self.closed else int(closings[0]) + 1 if len(closings) else len(chunk)
        self.closed = self.closed or bool(len(closings))
        if rest := chunk[end:].lstrip(SPACE):
            raise self._error("more follows the end of the JSON array", chunk, len(chunk) - len(rest))

    def _error(self, problem: str, chunk: bytes, position: int) -> InputError:
        line = self.line + chunk.count(b"\n", 0, position) + 1
        return InputError(self.name, problem, _CHECK, f"line {line}")
