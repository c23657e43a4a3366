"""From a record's number back to files and lines, by the `trails` of the jobs that made it."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK
from shardsmith.report import trails
from shardsmith.report.trails import Trail

MAP = f"{WORK}/origins.json"
VERSION = 1
"""Raise it when trails change, or the way in which rows are packed or shuffled."""


class Untraceable(ShardsmithError):
    """Says why a record's origin is unknown."""


class Origin(NamedTuple):
    source: str
    file: str
    unit: str
    """What `number` counts: "line", "row" or "record". Empty where the whole file is the record."""
    number: int
    tokens: range | None = None
    """In a fixed-length row, the places that this document fills."""

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.number}" if self.unit else self.file


def gather(parts: list[dict[str, Any]], reports: list[dict[str, Any]]) -> list[Trail]:
    """The trail of each of the index job's parts, with what only the whole run knows."""
    starts, before = {}, 0
    for report in reports:
        if own := report.get("rejected"):
            before *= own["continues"]
            starts[report["trail"]["reading"]] = before
            before += own["lines"]
    return [
        {**trail, "split": part["split"], "source": part["source"], "before": starts.get(trail.get("reading"))}
        for part, trail in zip(parts, (report["trail"] for report in reports), strict=True)
    ]


def encode_map(gathered: list[Trail], manifest: dict[str, Any]) -> bytes:
    return json.dumps({"version": VERSION, "index": manifest["index"]["sha256"], "trails": gathered}).encode()


def of_documents(cache: Path, trail: Trail, documents: Iterable[int]) -> list[Origin]:
    """By their numbers within the feed."""
    rows, origins = np.fromiter(documents, np.int64), trails.read_part(cache / trail["part"])
    if "kept" in trail:
        rows = np.flatnonzero(np.unpackbits(trails.read(cache / trail["kept"])["bits"]))[rows]
    files, lines = (found.tolist() for found in origins.locate(rows))
    return [
        Origin(trail["source"], origins.files[file], origins.units[file], trail["before"] + line)
        for file, line in zip(files, lines, strict=True)
    ]


def trace(folder: Path, manifest: dict[str, Any], split: str, record: int) -> list[Origin]:
    """`folder` is that in which the data set was built, or a copy of it. Raises Untraceable."""
    if not manifest.get("config"):
        raise Untraceable("the data set was made by shardsmith.Writer, which is given no files")
    try:
        stored = json.loads((folder / MAP).read_bytes())
        if stored["version"] != VERSION or stored["index"] != manifest["index"]["sha256"]:
            raise Untraceable(f"{folder / MAP} is of another run, or of another version of Shardsmith")
        own = [trail for trail in stored["trails"] if trail["split"] == split]
        return _trace(folder / WORK / "cache", own, manifest["config"], record)
    except FileNotFoundError as error:
        raise Untraceable(f"origins are kept in the run's {WORK} folder, and {error.filename} is missing") from None
    except trails.DAMAGE as error:
        raise Untraceable(f"the notes in {folder / WORK} cannot be read ({error!r})") from None


def _trace(cache: Path, own: list[Trail], config: dict[str, Any], record: int) -> list[Origin]:
    feeds = [trail for trail in own if "mixed" not in trail]
    trail, record = _within([trail for trail in own if "mixed" in trail] or feeds, record)
    if "mixed" in trail:
        trail, record = _unshuffled(cache, trail, feeds, record)
    if "lengths" not in trail:
        return of_documents(cache, trail, [record])
    lengths = trails.read(cache / trail["lengths"])["lengths"].astype(np.int64)
    documents = _documents_in_row(lengths, config["sequence_length"], config["packing"], record)
    bounds = [*np.flatnonzero(np.diff(documents, prepend=-1)).tolist(), len(documents)]
    found = of_documents(cache, trail, documents[bounds[:-1]])
    return [origin._replace(tokens=range(*places)) for origin, places in zip(found, pairwise(bounds), strict=True)]


def _within(feeds: list[Trail], record: int) -> tuple[Trail, int]:
    firsts = [0, *accumulate(trail["records"] for trail in feeds)]
    place = bisect_right(firsts, record) - 1
    return feeds[place], record - firsts[place]


def _unshuffled(cache: Path, trail: Trail, feeds: list[Trail], record: int) -> tuple[Trail, int]:
    from shardsmith.corpus import shuffle

    numbers = trails.read(cache / trail["mixed"])["feeds"]
    feed, earlier = feeds[numbers[record]], int(np.count_nonzero(numbers[:record] == numbers[record]))
    return feed, int(shuffle.taken(int(feed["seed"], 16), feed["records"], *trail["bucket"])[earlier])


def _documents_in_row(lengths: NDArray[np.int64], length: int, packing: str, row: int) -> NDArray[np.int32]:
    """The document of each token. The documents are packed again, with their own numbers in place of their tokens."""
    from shardsmith.core.ragged import Ragged
    from shardsmith.stages.rows import PACKINGS

    def stand_ins() -> Iterator[Ragged]:
        offsets = np.append(0, np.cumsum(lengths))
        cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], 1 << 20)).tolist()
        for start, stop in pairwise(sorted({*cuts, len(lengths)})):
            numbers = np.repeat(np.arange(start, stop, dtype=np.int32), lengths[start:stop])
            yield Ragged(numbers, offsets[start : stop + 1] - offsets[start])

    for packed in PACKINGS[packing](stand_ins(), length):
        if row < len(packed.fills):
            return packed.tokens[packed.fills[:row].sum() :][: packed.fills[row]]
        row -= len(packed.fills)
    raise IndexError("the documents make fewer rows")
