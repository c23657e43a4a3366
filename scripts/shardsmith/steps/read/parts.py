"""The input, divided into parts: one job's share each."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any, TypeVar

from shardsmith import sources
from shardsmith.core.files import fingerprint
from shardsmith.engine.file_sets import FileSet
from shardsmith.engine.specs import ShardRange
from shardsmith.sources import names
from shardsmith.sources.base import (
    UNASKED,
    Place,
    Reading,
    Remote,
    Stamp,
    is_deflated,
    is_member,
    is_one_piece,
    stream_of,
)
from shardsmith.sources.kind import TableKind
from shardsmith.sources.listing.discover import Found
from shardsmith.sources.streams import density
from shardsmith.steps.read.bundles import bundles

MOST_LOOKS = 256
"""If more remote files than this call for a look to be weighed, all are weighed by their names and sizes."""
LARGEST_STREAMED_SHARE = 0.4
BYTES_PER_TOKEN = 4
"""Of usual text. Tokens are weighed by it."""
DENSE = 4
"""A file that holds this many times its declared or guessed size is weighed by an estimate of its real one."""
_LEAST_QUICK_FILE = 100_000
"""Smaller files take longer to open than to read."""
_LEAST_DENSE = 1 << 20
_FEW = 32
_THREADS = 8
_USUAL_RECORD_BYTES = 10_000
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class InputPart:
    """Whole files, or with `span` one range of one file."""

    origin: FileSet
    files: list[Found]
    number: int = 0
    """Among the ranges of its file."""
    span: tuple[int, int] | None = None
    unpacked: str | None = None
    """The plain copy, in the cache, that the range is of; or that of the `stream`."""
    weight: int = 0
    """The bytes that it holds once decompressed, or a fair estimate."""
    streamed_size: int | None = None
    """Set if the range is of an archive's text, of which there is no copy."""
    shard_range: ShardRange | None = None
    """Set if the file is a shard of a data set."""
    stream: Stamp | None = None
    """The large archive that its files lie in, or that its range is of, if that can be read only from its start."""

    @cached_property
    def stamps(self) -> list[Stamp]:
        """An estimated size is left out, so that another estimate does not redo the part."""
        return [(file.path, 0 if file.version == UNASKED else file.size, file.version) for file in self.files]

    @property
    def stem(self) -> str:
        """The start of its shards' names."""
        name = os.path.basename(self.files[0].name).split(".")[0]
        return f"{re.sub(r'[^A-Za-z0-9_]+', '-', name).strip('-')[:60] or 'part'}-{self.number:05d}"

    @property
    def label(self) -> str:
        """Names it for people, in characters that are safe in a path."""
        return re.sub(r"[^A-Za-z0-9_.-]+", "_", os.path.basename(self.files[0].name))[:80]

    @property
    def is_quick_to_read(self) -> bool:
        """Whether its files are local and uncompressed, and of a kind that is parsed at about a disk's speed."""
        if self.shard_range or self.origin.reading.encoding or len(self.files) > 1 + self.weight / _LEAST_QUICK_FILE:
            return False
        return all(
            (kind := names.expected_kind(file.path, self.origin.reading))
            and kind.is_quick_to_parse
            and not (isinstance(file.path, Remote) or is_member(file.version))
            and not names.is_stream(file.path, self.origin.reading)
            for file in self.files
        )

    @cached_property
    def identity(self) -> str:
        """Tells it from the data set's other parts, the same on every machine."""
        return fingerprint(self.origin.source, self.files[0].name, self.number)


class Archive(InputPart):
    """A big file that cannot be sought. Its parts are known once a job has read it through."""

    @property
    def is_packed(self) -> bool:
        return names.is_compressed(self.files[0].path) or is_deflated(self.files[0].version)

    def is_streamed(self, total_weight: int) -> bool:
        """A stream is read by one job. So a file that is much of the input is unpacked, for all cores to share."""
        kind = names.expected_kind(self.files[0].path, self.origin.reading)
        if not self.is_packed:
            return bool(kind and kind.is_archive)  # Once its samples have been found, they can be sought.
        return not isinstance(kind, TableKind) and self.weight <= LARGEST_STREAMED_SHARE * total_weight

    def parts(self, unpacked: str | None, measured: int | dict[str, Any]) -> list[InputPart]:
        """`measured` is the size of its text; for a table or a WebDataset, its `size` and `ranges`."""
        if isinstance(measured, dict):
            spans = [(start, stop) for start, stop in measured["ranges"]]
            weights = [measured["size"] // len(spans)] * len(spans)
        else:
            spans = sources.byte_ranges(measured, self.origin.reading.shard_size)
            weights = [stop - start for start, stop in spans]
        size = None if unpacked or isinstance(measured, dict) else measured
        stream = self.stamps[0] if self.is_packed and not unpacked else None
        return [
            InputPart(self.origin, self.files, n, span, unpacked, weights[n], size, stream=stream)
            for n, span in enumerate(spans)
        ]


def divide(origin: FileSet) -> Iterator[InputPart]:
    files, reading = origin.files, origin.reading
    if origin.data_set:
        yield from _of_shards(origin)
        return
    if origin.limit:  # one job reads from the start until it has enough, so no file need be looked at here
        yield InputPart(origin, files, weight=min(sum(file.size for file in files), origin.limit * _USUAL_RECORD_BYTES))
        return
    weights = _weights(files, reading)
    if reading.joined:
        sidecars = (file.joined.sidecars if file.joined else () for file in files)
        weights = [weight + sum(size for _, size, _ in own) for weight, own in zip(weights, sidecars, strict=True)]
    large = [file for file, weight in zip(files, weights, strict=True) if weight > reading.shard_size]
    cuts = _looks(lambda file: sources.cut(file.path, reading), _open_to_looks(large))
    for run, stream in _runs(files, weights, reading.shard_size):
        first, weight = files[run.start], sum(weights[run.start : run.stop])
        if weights[run.start] <= reading.shard_size or is_one_piece(first.version):
            yield InputPart(origin, files[run.start : run.stop], weight=weight, stream=stream)
        elif (spans := cuts[first.path]) is None:
            yield Archive(origin, [first], weight=weight)
        else:
            weight //= len(spans)
            yield from (
                InputPart(origin, [first], n, span, weight=weight, stream=stream) for n, span in enumerate(spans)
            )


def _runs(files: list[Found], weights: list[int], shard_size: int) -> Iterator[tuple[range, Stamp | None]]:
    """The bundles, each with its `stream`. The members of a large one share no bundle with other files."""
    streams = [stream_of((file.path, file.size, file.version)) for file in files]
    totals: Counter[Stamp | None] = Counter()
    for stream, weight in zip(streams, weights, strict=True):
        totals[stream] += weight
    start = 0
    for stream, members in groupby(stream if totals[stream] > shard_size else None for stream in streams):
        stop = start + sum(1 for _ in members)
        for run in bundles([os.fsencode(file.name) for file in files[start:stop]], weights[start:stop], shard_size):
            yield range(start + run.start, start + run.stop), stream
        start = stop


def heavy_streams(parts: list[InputPart]) -> dict[Stamp, int]:
    """The compressed tars that are so much of the input that they are unpacked, with their weights."""
    weights: Counter[Stamp | None] = Counter()
    for part in parts:
        weights[part.stream] += part.weight
    most = LARGEST_STREAMED_SHARE * weights.total()
    return {stream: weight for stream, weight in weights.items() if stream and weight > most}


def _of_shards(origin: FileSet) -> Iterator[InputPart]:
    """A shard is one part, unless it is much larger than `shard_size`, as a merged one may be."""
    left = origin.limit or sum(whole.stop for whole, _ in origin.shards)
    for file, (whole, tokens) in zip(origin.files, origin.shards, strict=True):
        records = min(whole.stop, left)
        left, weight = left - records, (tokens * BYTES_PER_TOKEN or file.size) * records // whole.stop
        count = min(records, max(1, weight // origin.reading.shard_size))
        for number in range(count):
            start, stop = records * number // count, records * (number + 1) // count
            piece = replace(whole, start=start, stop=stop)
            yield InputPart(origin, [file], number, (start, stop), weight=weight // count, shard_range=piece)


def _weights(files: list[Found], reading: Reading) -> list[int]:
    guesses = [sources.guess(file.path, file.size, reading) for file in files]
    doubtful = _open_to_looks([file for file, (_, in_doubt) in zip(files, guesses, strict=True) if in_doubt])
    if len(doubtful) > MOST_LOOKS and isinstance(doubtful[0].path, Remote):
        doubtful = []
    known = _looks(lambda file: sources.weigh(file.path, file.size, reading), doubtful)
    declared = {file.path: known.get(file.path, weight) for file, (weight, _) in zip(files, guesses, strict=True)}
    compressed = [file for file in _open_to_looks(files) if file.size and names.is_compressed(file.path)]
    if len(compressed) > _FEW and "://" in compressed[0].path:  # Many requests are made only for large files.
        compressed = [file for file in compressed if file.path in known]
    return list((declared | _dense(compressed, declared)).values())


def _open_to_looks(files: list[Found]) -> list[Found]:
    return [file for file in files if not is_one_piece(file.version)]


def _dense(compressed: list[Found], declared: dict[str, int]) -> dict[str, int]:
    """The estimated sizes of the files that hold many times what they declare. Of many, a few are tried first."""

    def among(chosen: list[Found]) -> dict[str, int]:
        estimates = _looks(lambda file: density.estimate(file.path, file.size), chosen)
        return {path: size for path, size in estimates.items() if size > max(DENSE * declared[path], _LEAST_DENSE)}

    if len(compressed) > _FEW and not among(compressed[:: len(compressed) // (_FEW // 2)]):
        return {}
    return among(compressed)


def _place_in_archive(file: Found) -> tuple[str, int]:
    place = Place.of(file.version)
    return (place.archive(file.path)[0], place.offset) if place else (file.path, 0)


def _looks(look: Callable[[Found], _Value], files: list[Found]) -> dict[str, _Value]:
    """By path. A look at a remote file is mostly waiting, so those are taken several at a time."""
    if not files or not isinstance(files[0].path, Remote) or any(is_member(file.version) for file in files):
        return {file.path: look(file) for file in sorted(files, key=_place_in_archive)}
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_THREADS) as pool:
        return dict(zip((file.path for file in files), pool.map(look, files), strict=True))
