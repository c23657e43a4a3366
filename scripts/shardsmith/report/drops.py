"""Every dropped record, with its file and line and what it matches, for `shardsmith inspect --dropped`."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith.core import serial
from shardsmith.core.files import WORK
from shardsmith.engine import drops
from shardsmith.engine.evidence import CONTAMINATED
from shardsmith.report.origins import Account, Origin, PartOrigins, Untraceable, notes_in

MAP = f"{WORK}/drops.json"
REJECTED = "rejected.jsonl"
"""In the data set: the invalid records, and what is wrong with each."""


@dataclass(frozen=True)
class PartDrops:
    split: str
    origins: PartOrigins
    files: list[str]


@dataclass(frozen=True)
class DropMap:
    index_sha256: str
    parts: list[PartDrops]
    matched: dict[str, dict[str, PartOrigins]]
    """By reason, where the records that it matches lie, by the id of their part or the number of their test set."""


class Dropped(NamedTuple):
    origin: Origin
    match: Origin | None
    similarity: float
    excerpt: bytes
    id_bytes: int
    """Those two are for `excerpts.text_of`."""


def matched_parts(
    accounts: list[Account], test_sets: list[Account], seen: Mapping[str, PartOrigins]
) -> dict[str, dict[str, PartOrigins]]:
    """Return `DropMap.matched`."""
    matched = {CONTAMINATED: {str(number): items.origins for number, items in enumerate(test_sets) if items.origins}}
    for account in accounts:
        for reason, evidence in account.metrics.evidence.items():
            if evidence.part is not None and account.origins:
                parts = matched[reason] if reason in matched else matched.setdefault(reason, dict(seen))
                parts[str(evidence.part)] = account.origins
    return matched


def encode_map(accounts: list[Account], matched: dict[str, dict[str, PartOrigins]], manifest: dict[str, Any]) -> bytes:
    parts = [
        PartDrops(own.split, own.origins, own.metrics.drop_files)
        for own in accounts
        if own.origins and own.metrics.drop_files
    ]
    return serial.dumps(DropMap(manifest["index"]["sha256"], parts, matched)).encode()


def listed(folder: Path, manifest: dict[str, Any], reason: str, split: str | None) -> Iterator[Dropped]:
    """In the order of the input, but for the records whose origins a transform has lost. Raises Untraceable."""
    cache = folder / WORK / "cache"
    with notes_in(folder, MAP, manifest) as stored:
        for part in stored.parts:
            if split in (None, part.split) and part.origins.file:
                matched = stored.matched.get(reason)
                found = (
                    _located(*drops.read(cache / name, reason), part.origins, matched, cache) for name in part.files
                )
                yield from sorted(chain.from_iterable(found), key=lambda dropped: dropped.origin[:4])


def _located(
    entries: drops.Entries,
    starts: pa.RecordBatch,
    part: PartOrigins,
    matched: dict[str, PartOrigins] | None,
    cache: Path,
) -> Iterator[Dropped]:
    matches: dict[int, Origin] = {}
    for number in np.unique(entries["other_part"]).tolist() if matched else ():
        rows = np.flatnonzero(entries["other_part"] == number)
        with suppress(Untraceable):
            found = (matched or {})[str(number)].locate(cache, entries["other_origin"][rows].tolist())
            matches.update(zip(rows.tolist(), found, strict=True))
    excerpts, id_bytes = (column.to_pylist() for column in starts.columns)
    for row, origin in enumerate(part.locate(cache, entries["record"].tolist()) if len(entries) else ()):
        yield Dropped(origin, matches.get(row), float(entries["similarity"][row]), excerpts[row], id_bytes[row])
