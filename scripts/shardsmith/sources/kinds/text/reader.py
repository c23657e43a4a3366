"""Plain text: a document is a file, a line, a paragraph, or what stands between two separators."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays
from shardsmith.sources import blocks, origins, streams, tables
from shardsmith.sources.arrays import array_of
from shardsmith.sources.base import FILE_STEP, LONGEST_RECORD, PATH, TEXT_BLOCK, Reading, Tally, printable
from shardsmith.sources.faults import Faults, undecodable
from shardsmith.sources.kinds.text.splitting import layout_of, separator_of, splitter_of
from shardsmith.sources.spaces import Positions, count_line_ends, is_utf8, is_white, line_ends_before
from shardsmith.sources.streams import File
from shardsmith.sources.streams.seams import Seam, document_seams


def schema(file: File, reading: Reading) -> pa.Schema:
    names = ["text", PATH] if reading.columns else ["text"]
    return tables.selected_schema(pa.schema(dict.fromkeys(names, pa.large_string())), file.name, reading)


def read(files: list[File], reading: Reading, tally: Tally, schema: pa.Schema | None) -> Iterator[pa.RecordBatch]:
    if schema is None:
        yield from _documents(files, reading, tally)
        return
    paths = _paths(files, reading) if PATH in (reading.columns or {}).values() else None
    row, first_run = tally.rows, len(tally.runs)
    for block in _documents(files, replace(reading, shard_size=sys.maxsize), tally):
        records = block.select(["text"])
        if paths is not None and len(files) == 1:
            records = records.append_column(PATH, pa.repeat(paths[0], len(block)))
        elif paths is not None:
            found = origins.gathered(replace(tally, runs=tally.runs[first_run:]))
            numbers = found.locate(np.arange(row, row + len(block)))[0] - files[0].place // FILE_STEP
            records = records.append_column(PATH, paths.take(arrays.of_numbers(numbers)))
        row += len(block)
        yield tables.conformed(records, schema, files[0].name, reading)


def _paths(files: list[File], reading: Reading) -> pa.Array:
    return array_of([printable(file.name.removeprefix(reading.root or "")) for file in files], pa.large_string())


def _documents(files: list[File], reading: Reading, tally: Tally) -> Iterator[pa.RecordBatch]:
    if files[0].whole:
        texts = [_with_lf(file.content()) for file in files]
        if is_utf8(joined := b"\n".join(texts)):
            tally.lines += count_line_ends(joined) + 1 - sum(text[-1:] in b"\n" for text in texts)
            yield from _blocks(*_split_together(files, texts, reading), reading, tally)
            return
    for file in files:
        if seams := document_seams(file, reading):
            before = partial(streams.lines_before, file, seams[0].position)
            faults = Faults(file.name, reading, tally, "line", before, file.place)
            with faults.counting():
                yield from _stream(file, *seams, faults)


def _split_together(
    files: list[File], texts: list[bytes], reading: Reading
) -> tuple[bytes, Positions, Positions, Positions]:
    """The documents of many small files, and their places."""
    layout, split = layout_of(reading), splitter_of(reading)
    if layout == "file":
        return *blocks.laid_out(texts), np.array([file.place + 1 for file in files])
    if layout == "line":
        data, bases, _ = blocks.laid_out([text if text[-1:] in b"\n" else text + b"\n" for text in texts])
    else:
        data, bases, _ = blocks.laid_out([text + b"\n\n" for text in texts])
    if layout == "separator":
        splits = [split(text, False, True) for text in texts]
        shifts = np.repeat(bases, [len(found.starts) for found in splits])
        starts, stops = (np.concatenate([found[side] for found in splits]) + shifts for side in (0, 1))
    else:
        starts, stops = split(data, False, True)[:2]
    firsts = np.searchsorted(starts, bases) if layout == "line" else line_ends_before(data, bases)
    return data, starts, stops, origins.in_bundle(files, firsts, _lines_at(data, starts, reading))


def _lines_at(data: bytes, starts: Positions, reading: Reading) -> Positions:
    """The lines, from 0, on which the documents of a chunk start."""
    return np.arange(len(starts)) if layout_of(reading) == "line" else line_ends_before(data, starts)


def _stream(file: File, start: Seam, stop: Seam, faults: Faults) -> Iterator[pa.RecordBatch]:
    reading, split = faults.reading, splitter_of(faults.reading)
    chunks = _chunks(file, start, stop)
    if layout_of(reading) in ("line", "paragraph"):
        chunks = streams.whole_lines(chunks)
    closing = separator_of(reading) if stop.position < file.size and not stop.inside else b""
    document = _OpenDocument(0, faults, continued=True) if start.inside else None
    rest, last, line = b"", b"", 0
    for chunk, final in chain(((chunk, False) for chunk in chunks), [(closing, True)]):
        data, last = rest + chunk, last if final else chunk[-1:] or last
        starts, stops, used, unfinished = split(data, document is not None, final)
        if final and stop.inside:
            stops[-1], unfinished = len(data), True
        view, finished = memoryview(data), len(starts) - unfinished
        taken = int(document is not None and len(starts) > 0)
        if document and taken:
            yield from document.add(view[: stops[0]])
            if finished:
                yield from document.finish()
                document = None
        yield from _checked(data, starts[taken:finished], stops[taken:finished], line, faults)
        if unfinished and document is None:
            document = _OpenDocument(line + count_line_ends(view[: starts[-1]]), faults)
            yield from document.add(view[starts[-1] : stops[-1]])
        faults.tally.lines += count_line_ends(view[:used])
        rest, line = data[used:], faults.counted()
    if document:
        yield from document.hand_over()
    lacks_last_line_end = stop.position == file.size and last not in b"\n"
    faults.tally.lines += lacks_last_line_end - closing.count(b"\n")


def _chunks(file: File, start: Seam, stop: Seam) -> Iterator[bytes]:
    """The span's text with LF for CRLF."""
    held = b""
    for chunk in streams.chunks(file, start.position, stop.position):
        chunk = held + chunk
        held = b"\r" if chunk.endswith(b"\r") else b""
        yield _with_lf(chunk.removesuffix(held))
    if held:
        yield held


def _with_lf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n") if b"\r" in text else text


def _checked(data: bytes, starts: Positions, stops: Positions, line: int, faults: Faults) -> Iterator[pa.RecordBatch]:
    """Blocks of whole documents that may hold invalid UTF-8. `line` lines of the span lie before `data`."""
    if not len(starts):
        return
    lines = line + _lines_at(data, starts, faults.reading)
    if is_utf8(memoryview(data)[starts[0] : stops[-1]]):
        yield from _blocks(data, starts, stops, faults.place + 1 + lines, faults.reading, faults.tally)
        return
    kept = {}
    for index, (start, stop, before) in enumerate(zip(starts.tolist(), stops.tolist(), lines.tolist(), strict=True)):
        text = data[start:stop]
        if (fault := _first_invalid(text)) is None:
            kept[index] = text
        elif len(text) > faults.reading.shard_size and b"\n" in text:
            kept[index] = _valid_lines(text, before, faults)
        else:
            faults.reject(before + text.count(b"\n", 0, fault) + 1, undecodable(faults.reading))
    laid_out, places = blocks.laid_out(list(kept.values())), faults.place + 1 + lines[list(kept)]
    yield from blocks.documents(*laid_out, places, faults.reading.shard_size, faults.tally, plain=True)


def _blocks(
    data: bytes, starts: Positions, stops: Positions, places: Positions, reading: Reading, tally: Tally
) -> Iterator[pa.RecordBatch]:
    if layout_of(reading) == "line":  # much faster than gathering the lines one by one
        offsets = arrays.running(stops - starts)
        data, starts, stops = data.replace(b"\n", b""), offsets[:-1], offsets[1:]
    return blocks.documents(data, starts, stops, places, reading.shard_size, tally, plain=True)


def _first_invalid(text: bytes) -> int | None:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        return error.start
    return None


def _valid_lines(text: bytes, line: int, faults: Faults) -> bytes:
    """No one job sees all of a large document, so there the bad record is the line."""
    lines = text.split(b"\n")
    kept = []
    for number, content in enumerate(lines, 1):
        if _first_invalid(content) is not None:
            faults.reject(line + number, undecodable(faults.reading))
        else:
            kept.append(content + b"\n" if number < len(lines) else content)
    return b"".join(kept)


class _OpenDocument:
    """A document that goes on beyond a chunk. It is held until it ends or proves large; then it leaves in pieces."""

    def __init__(self, line: int, faults: Faults, continued: bool = False) -> None:
        self.held = bytearray()
        self.line = line
        """The lines of the span before what is held."""
        self.faults, self.shard_size = faults, faults.reading.shard_size
        self.begun = continued
        """Whether its first piece has left, from this span or an earlier one."""
        self.has_text = continued
        self.limit = LONGEST_RECORD + (self.shard_size if faults.reading.text else 0)

    def add(self, text: memoryview) -> Iterator[pa.RecordBatch]:
        self.held += text
        if len(self.held) > self.limit:
            raise self.faults.too_long(self.line + self.held.count(b"\n") * self.begun + 1)
        if not self.begun and len(self.held) <= self.shard_size:
            return
        self.has_text = self.has_text or self._holds_text()
        if self.has_text and self.held.find(b"\n", -len(text) - 1) >= 0:
            yield from self._pieces(blocks.piece_ends(self.held, self.shard_size), last=False)

    def finish(self) -> Iterator[pa.RecordBatch]:
        if self.begun:
            yield from self._pieces([*blocks.piece_ends(self.held, self.shard_size), len(self.held)], last=True)
        else:
            text, self.held = bytes(self.held), bytearray()
            yield from _checked(text, np.array([0]), np.array([len(text)]), self.line, self.faults)

    def hand_over(self) -> Iterator[pa.RecordBatch]:
        """The next span goes on with it."""
        yield from self._pieces([*blocks.piece_ends(self.held, self.shard_size), len(self.held)], last=False)

    def _holds_text(self) -> bool:
        """Judged by whole lines, since a chunk may end within a character."""
        with memoryview(self.held) as view:
            return not is_white(view[: self.held.rfind(b"\n") + 1])

    def _pieces(self, ends: Iterable[int], last: bool) -> Iterator[pa.RecordBatch]:
        bounds = np.array([0, *ends])
        groups = np.flatnonzero(np.diff(bounds[:-1] // TEXT_BLOCK, prepend=-1)).tolist()
        for low, high in pairwise([*groups, len(bounds) - 1]):
            yield self._block(bounds[low : high + 1], last and high == len(bounds) - 1)
        del self.held[: bounds[-1]]

    def _block(self, bounds: Positions, last: bool) -> pa.RecordBatch:
        with memoryview(self.held) as view:
            data, offsets = bytes(view[bounds[0] : bounds[-1]]), bounds - bounds[0]
        lines = self.line + line_ends_before(data, offsets)
        self.line = int(lines[-1])
        origins.note(self.faults.tally, self.faults.place + 1 + lines[:-1])
        if not is_utf8(data):
            texts = (data[start:stop] for start, stop in pairwise(offsets.tolist()))
            pieces = [_valid_lines(text, line, self.faults) for text, line in zip(texts, lines.tolist(), strict=False)]
            data, offsets = b"".join(pieces), arrays.running(np.array(list(map(len, pieces))))
        firsts, lasts = np.zeros((2, len(offsets) - 1), np.bool_)
        firsts[0], lasts[-1] = not self.begun, last
        self.faults.tally.read += not self.begun
        self.begun = True
        return blocks.block(data, offsets, firsts, lasts)
