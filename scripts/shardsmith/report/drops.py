"""Every dropped record, with its file and line and what it matches, for `shardsmith inspect --dropped`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shardsmith.core import serial
from shardsmith.core.files import WORK
from shardsmith.engine import drops
from shardsmith.engine.evidence import CONTAMINATED, NEAR_DUPLICATE
from shardsmith.report.origins import Account, Origin, PartOrigins, Untraceable, notes_in

MAP = f"{WORK}/drops.json"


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
    """By reason, where the records that it matches lie, by the number of their part or test set."""


class Dropped(NamedTuple):
    origin: Origin
    match: Origin | None
    similarity: float


def matched_parts(accounts: list[Account], test_sets: list[Account]) -> dict[str, dict[str, PartOrigins]]:
    signed = ((own.metrics.evidence.get(NEAR_DUPLICATE), own.origins) for own in accounts)
    return {
        NEAR_DUPLICATE: {str(evidence.part): origins for evidence, origins in signed if evidence and origins},
        CONTAMINATED: {str(number): own.origins for number, own in enumerate(test_sets) if own.origins},
    }


def encode_map(accounts: list[Account], test_sets: list[Account], manifest: dict[str, Any]) -> bytes:
    parts = [
        PartDrops(own.split, own.origins, own.metrics.drop_files)
        for own in accounts
        if own.origins and own.metrics.drop_files
    ]
    return serial.dumps(DropMap(manifest["index"]["sha256"], parts, matched_parts(accounts, test_sets))).encode()


def listed(folder: Path, manifest: dict[str, Any], reason: str, split: str | None) -> Iterator[Dropped]:
    """In the order of the input, but for the records whose origins a transform has lost. Raises Untraceable."""
    cache = folder / WORK / "cache"
    with notes_in(folder, MAP, manifest) as stored:
        for part in stored.parts:
            if split in (None, part.split) and part.origins.file:
                entries = np.concatenate([drops.read(cache / name, reason) for name in part.files])
                yield from sorted(
                    _located(entries, part.origins, stored.matched.get(reason), cache), key=lambda own: own.origin[:4]
                )


def _located(
    entries: drops.Entries, part: PartOrigins, matched: dict[str, PartOrigins] | None, cache: Path
) -> Iterator[Dropped]:
    matches: dict[int, Origin] = {}
    for number in np.unique(entries["other_part"]).tolist() if matched else ():
        rows = np.flatnonzero(entries["other_part"] == number)
        with suppress(Untraceable):
            found = (matched or {})[str(number)].locate(cache, entries["other_origin"][rows].tolist())
            matches.update(zip(rows.tolist(), found, strict=True))
    for row, origin in enumerate(part.locate(cache, entries["record"].tolist())):
        yield Dropped(origin, matches.get(row), float(entries["similarity"][row]))
