"""Finds the documents in a chunk of plain text whose line ends are LF.

A splitter is told whether the chunk starts `inside` a document, which the first range then continues, and whether
it is the `final` one.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from shardsmith.sources.base import Reading
from shardsmith.sources.spaces import LINE_END, Positions, are_white, lines_of, occurrences


class Split(NamedTuple):
    starts: Positions
    stops: Positions
    rest: int
    """Where the unused end of the chunk starts. The caller puts it in front of the next chunk."""
    unfinished: bool
    """Whether the last document may continue in the next chunk."""


Splitter: TypeAlias = Callable[[bytes, bool, bool], Split]


def layout_of(reading: Reading) -> str:
    return "separator" if reading.separator else reading.documents


def separator_of(reading: Reading) -> bytes:
    return (reading.separator or "").replace("\r\n", "\n").encode()


def splitter_of(reading: Reading) -> Splitter:
    if reading.separator:
        return partial(_separated, separator_of(reading))
    return {"file": _file, "line": _lines, "paragraph": _paragraphs}[reading.documents]


def _file(data: bytes, inside: bool, final: bool) -> Split:
    return Split(np.array([0]), np.array([len(data)]), len(data), not final)


def _lines(data: bytes, inside: bool, final: bool) -> Split:
    """Split a chunk of whole lines at its line ends."""
    return Split(*lines_of(data), len(data), False)


def _paragraphs(data: bytes, inside: bool, final: bool) -> Split:
    """Split a chunk of whole lines at blank lines. The last line end of an unfinished paragraph is left unused."""
    if not data:
        return _file(data, inside, final) if inside else _lines(data, inside, final)
    starts, stops = lines_of(data)
    filled = np.zeros(len(starts) + 2, np.bool_)
    filled[1:-1] = ~are_white(data, starts, stops)
    filled[1] |= inside
    edges = np.flatnonzero(filled[1:] != filled[:-1])
    unfinished = bool(filled[-2]) and not final
    return Split(starts[edges[::2]], stops[edges[1::2] - 1], int(stops[-1]) if unfinished else len(data), unfinished)


def _separated(separator: bytes, data: bytes, inside: bool, final: bool) -> Split:
    """Split at separators. Empty text at either end is not a document, so a chunk may start at a separator."""
    width = len(separator)
    found = occurrences(data, separator)
    starts, stops = np.append(0, found + width), np.append(found, len(data))
    lengths = stops - starts
    count, rest = len(lengths), len(data)
    unfinished = not final and bool(lengths[-1] > width + 1)
    if unfinished:
        rest = stops[-1] = len(data) - width  # what may be a line end and most of a separator
    elif not final:
        count -= 1
        rest = int(stops[-2]) if count else 0
    if len(lengths) > 1:
        codes = np.frombuffer(data, np.uint8)
        starts[1:] += (codes.take(starts[1:], mode="clip") == LINE_END) & (starts[1:] < stops[1:])
        stops[:-1] -= (codes[stops[:-1] - 1] == LINE_END) & (starts[:-1] < stops[:-1])
    if final and count > 1 and starts[-1] == stops[-1]:
        count -= 1
    first = int(not inside and starts[0] == stops[0])
    return Split(starts[first:count], stops[first:count], rest, unfinished)
