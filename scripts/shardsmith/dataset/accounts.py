"""From what packing reported to the rows of the index and the totals of the manifest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from shardsmith.core.counts import Counts
from shardsmith.core.errors import ShardsmithError
from shardsmith.dataset.index import Row
from shardsmith.storage.receipts import Shard


class Size(NamedTuple):
    records: int
    tokens: int
    """Padding included."""


@dataclass(frozen=True)
class PackedPart:
    split: str
    source: str | None
    """None for a shard in which sources are mixed. Their counts are in parts of their own."""
    counts: Counts
    size: Size
    shards: dict[str, list[Shard]]
    """By format. There are none if its records went into shuffled shards or a merged one, or if it has no records."""


def group(parts: list[PackedPart], key: Literal["split", "source"]) -> dict[Any, list[PackedPart]]:
    groups = defaultdict(list)
    for part in parts:
        groups[getattr(part, key)].append(part)
    return groups


def drop_reasons(parts: list[PackedPart]) -> list[str]:
    usual = ["empty", "invalid"]
    return usual + sorted({reason for part in parts for reason in part.counts.dropped}.difference(usual))


def rows_of_parts(parts: list[PackedPart], format: str, reasons: list[str]) -> list[Row]:
    """The rows of one split. A part's counts go to its first shard; without one, to a neighbour's."""
    rows: list[Row] = []
    first_of_source: dict[str | None, Row] = {}
    last_of_source: dict[str | None, Row] = {}
    homeless: list[tuple[PackedPart, Row | None, int]] = []
    for part in parts:
        source = part.source
        if own := [_row(part.split, format, source, shard, reasons) for shard in part.shards.get(format, [])]:
            _add_counts(own[0], part.counts)
            first_of_source.setdefault(source, own[0])
            last_of_source[source] = own[-1]
            rows += own
        else:
            homeless.append((part, last_of_source.get(source), max(len(rows) - 1, 0)))
    if rows:
        for part, before, nearest in homeless:
            _add_counts(before or first_of_source.get(part.source) or rows[nearest], part.counts)
    return _numbered(rows)


def rows_of_merged(parts: list[PackedPart], format: str, shards: list[Shard], reasons: list[str]) -> list[Row]:
    """The row of a split's one shard. It names a source only if there is just one."""
    source = parts[0].source if len(group(parts, "source")) == 1 else None
    rows = [_row(parts[0].split, format, source, shard, reasons) for shard in shards]
    if rows:
        _add_counts(rows[0], _sum(parts))
    return _numbered(rows)


def split_totals(parts: list[PackedPart], rows_by_format: dict[str, list[Row]]) -> dict[str, Any]:
    sizes = {format: _size(rows) for format, rows in rows_by_format.items()}
    size = next(iter(sizes.values()))
    if any(other != size for other in sizes.values()):
        raise ShardsmithError(
            f"The formats of the split {parts[0].split!r} disagree on what it holds: {sizes}. "
            "Write the data set again, to an empty folder."
        )
    by_source = group([part for part in parts if part.source is not None], "source")
    sources = {
        source: _totals(size if len(by_source) == 1 else _source_size(own), _sum(own))
        for source, own in by_source.items()
    }
    return {**_totals(size, _sum(parts)), "sources": sources}


def _totals(size: Size, counts: Counts) -> dict[str, Any]:
    """The manifest counts tokens and padding apart. Rows without a column of ids have neither."""
    padding = counts.other["padding"] if size.tokens else 0
    return {
        "records": size.records,
        "tokens": size.tokens - padding,
        "padding": padding,
        "read": counts.read,
        **({"added": counts.added} if counts.added else {}),
        "documents": counts.documents,
        "dropped": dict(sorted(counts.dropped.items())),
        "other": dict(sorted(counts.other.items())),
    }


def _source_size(parts: list[PackedPart]) -> Size:
    return Size(sum(part.size.records for part in parts), sum(part.size.tokens for part in parts))


def _size(rows: Sequence[Row]) -> Size:
    return Size(sum(row["records"] for row in rows), sum(row["tokens"] for row in rows))


def _sum(parts: list[PackedPart]) -> Counts:
    total = Counts()
    for part in parts:
        total.add(part.counts)
    return total


def _row(split: str, format: str, source: str | None, shard: Shard, reasons: list[str]) -> Row:
    file, *companions = shard["files"]
    return {
        "split": split,
        "format": format,
        "path": file["path"],
        "source": source,
        "first_record": 0,
        "records": shard["records"],
        "tokens": shard["tokens"],
        "bytes": file["bytes"],
        "sha256": file["sha256"],
        "companions": companions,
        "read": 0,
        "documents": 0,
        **{f"dropped_{reason}": 0 for reason in reasons},
        **shard["details"],
    }


def _add_counts(row: Row, counts: Counts) -> None:
    row["read"] += counts.read
    if counts.added:
        row["added"] = row.get("added", 0) + counts.added
    row["documents"] += counts.documents
    for reason, count in counts.dropped.items():
        row[f"dropped_{reason}"] += count


def _numbered(rows: list[Row]) -> list[Row]:
    first = 0
    for row in rows:
        row["first_record"] = first
        first += row["records"]
    return rows
