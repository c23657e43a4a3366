"""Near-duplicates across the corpus, in three steps after the signatures. Each holds a bounded share in memory.

`match` gathers the documents that share a band key into buckets. `compare` verifies each against the first few of its
buckets, so that no bucket costs its square. `cluster` goes through the documents in their order, and drops those that
are like one that it has kept. It also compares the later documents of a crowded bucket with the kept ones among them.

`match` holds a range of keys, and `compare` two windows of signatures. Only `cluster` grows with the corpus: besides
the signatures of those kept documents it holds one bit a document, which is 125 MB for a billion.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.engine import sorted_runs
from shardsmith.engine.drops import ENTRY, Entries
from shardsmith.engine.evidence import EXAMPLES, Example
from shardsmith.steps.dedup import _minhash
from shardsmith.steps.dedup.bands import HASHES, agreement_for, rows_for
from shardsmith.steps.dedup.signatures import RUN_BYTES, WINDOW, WINDOW_BITS, Signatures, stretches

FIRSTS = 3
"""How many of a bucket's documents the others are compared with. A bucket with more is crowded."""
REMEMBERED = 1 << 17
"""How many kept documents of crowded buckets `cluster` holds."""
SORTED_KEYS = 1_500_000
"""About the most band keys that `match` sorts at a time."""

Numbers = NDArray[np.int64]

_CANDIDATES = pa.schema({f"first_{place}": pa.int64() for place in range(FIRSTS)})
_PAIRS = pa.schema({"earlier": pa.int64(), "agreed": pa.uint8()})
_DROPS = pa.schema({"other_part": pa.uint32(), "other_origin": pa.uint32(), "similarity": pa.float32()})


def match(signatures: Signatures, keys: list[Path], share: int, shares: int, target: Path) -> None:
    """For one share of the keys, write a row for each document of a bucket but its first, with the bucket's firsts."""
    found = (
        rows
        for low, high in sorted_runs.ranges(keys, share, shares, RUN_BYTES)
        for rows in _candidates(signatures, keys, low, high)
    )
    sorted_runs.write(map(_by_document, sorted_runs.in_runs(found, RUN_BYTES)), _CANDIDATES, target)


def _candidates(signatures: Signatures, paths: list[Path], low: int, high: int) -> Iterator[pa.RecordBatch]:
    """A page with millions of copies overfills its range. Only the firsts of a bucket are carried from sort to sort."""
    keys, numbers, fresh, carried = [np.zeros(0, np.uint64)], [np.zeros(0, np.int64)], 0, 0
    for path, start in zip(paths, signatures.starts, strict=False):
        for run in sorted_runs.slices(path, low, high):
            keys.append(arrays.numbers(run["key"]).copy())
            numbers.append(arrays.numbers(run["origin"]) + start)
            if (fresh := fresh + len(run)) >= SORTED_KEYS:
                rows, first_keys, first_numbers = _buckets(np.concatenate(keys), np.concatenate(numbers), carried)
                keys, numbers, fresh, carried = [first_keys], [first_numbers], 0, len(first_keys)
                yield rows
    yield _buckets(np.concatenate(keys), np.concatenate(numbers), carried)[0]


def _buckets(
    keys: NDArray[np.uint64], numbers: Numbers, carried: int
) -> tuple[pa.RecordBatch, NDArray[np.uint64], Numbers]:
    """Return the rows of all documents but the first `carried`, which have theirs; and the firsts of each bucket."""
    order = np.argsort(keys, kind="stable")
    keys, numbers = keys[order], numbers[order]
    places, is_head = np.arange(len(keys)), np.ones(len(keys), np.bool_)
    is_head[1:] = keys[1:] != keys[:-1]
    heads = np.maximum.accumulate(places * is_head)
    is_first = places - heads < FIRSTS
    later = np.flatnonzero(~is_head & (order >= carried))
    # A document that is among the firsts stands in for those after it.
    firsts = [arrays.of_numbers(numbers[np.minimum(heads[later] + place, later)]) for place in range(FIRSTS)]
    rows = sorted_runs.keyed(numbers[later].view(np.uint64), pa.record_batch(firsts, schema=_CANDIDATES))
    return rows, keys[is_first], numbers[is_first]


def _by_document(rows: pa.RecordBatch) -> pa.RecordBatch:
    """The order among a document's rows does not matter, so NumPy's quicker sort will do."""
    return rows.take(np.argsort(arrays.numbers(rows["key"])))


def compare(
    signatures: Signatures,
    candidates: list[Path],
    parts: Iterator[tuple[int, NDArray[np.bool_]]],
    threshold: float,
    seen: int,
    target: Path,
) -> None:
    """Write the pairs that reach the threshold, as `Chooser.choose` takes them, in a run for each window.

    `parts` has the numbers of some parts, each with a mask of its origins that no other pass drops. The first
    `seen` parts of all count as seen, so their documents need not be compared with each other.
    """

    def windows() -> Iterator[pa.RecordBatch]:
        for part, is_eligible in parts:
            for origin in range(0, len(is_eligible), WINDOW):
                first, mask = int(signatures.starts[part]) + origin, is_eligible[origin : origin + WINDOW]
                rows = pa.concat_batches([sorted_runs.read(path, first, first + len(mask)) for path in candidates])
                if len(pairs := _pairs(signatures, rows, first, mask, agreement_for(threshold), part < seen)):
                    yield pairs

    sorted_runs.write(windows(), _PAIRS, target)


def _pairs(
    signatures: Signatures, rows: pa.RecordBatch, first: int, is_eligible: NDArray[np.bool_], needed: int, is_seen: bool
) -> pa.RecordBatch:
    numbers, *firsts = (arrays.numbers(column).view(np.int64) for column in rows.columns)
    is_wanted = is_eligible[numbers - first] & (not is_seen)
    # One number for a pair lets one sort remove the repeats, and bring together what is read from one window.
    packed = np.concatenate(
        [(other << WINDOW_BITS | numbers - first)[is_wanted & (other != numbers)] for other in firsts]
    )
    packed = _distinct(packed)
    earlier, later = packed >> WINDOW_BITS, packed % WINDOW
    agreed, starts, window = (
        np.empty(len(packed), np.uint8),
        signatures.window_starts(earlier),
        signatures.window(first),
    )
    for low, high in stretches(starts):
        start = int(starts[low])
        agreed[low:high] = _minhash.agreements(
            signatures.window(start), earlier[low:high] - start, window, later[low:high]
        )
    is_like = agreed >= needed
    is_marked = ~is_eligible
    is_marked[numbers[firsts[-1] != numbers] - first] = True
    marked = np.flatnonzero(is_marked)
    later = np.concatenate([later[is_like], marked])
    earlier = np.concatenate([earlier[is_like], marked + first])
    agreed = np.concatenate([agreed[is_like], is_eligible[marked] * np.uint8(HASHES)])
    order = np.argsort(later.astype(np.uint16), kind="stable")
    columns = [arrays.of_numbers(column[order]) for column in (earlier, agreed)]
    return sorted_runs.keyed((later[order] + first).view(np.uint64), pa.record_batch(columns, schema=_PAIRS))


def _distinct(values: Numbers) -> Numbers:
    """Return each value once, sorted. `np.unique` hashes first in newer versions, which takes many times as long."""
    values.sort()
    return values.compress(np.diff(values, prepend=-1) != 0)


def cluster(
    signatures: Signatures, pairs: list[Path], threshold: float, seen: int, target: Path
) -> list[tuple[int, Example]]:
    """Write the dropped documents by part and origin, each with the kept one that it is like.

    Return a few from all over the corpus, with their parts: some that are like a document of the first `seen` parts,
    and some that are like another.
    """
    examples: dict[bool, list[tuple[int, Example]]] = {True: [], False: []}
    chooser = _minhash.Chooser(int(signatures.starts[-1]), rows_for(threshold), agreement_for(threshold), REMEMBERED)

    def drops() -> Iterator[pa.RecordBatch]:
        for run in (run for path in pairs for run in sorted_runs.each(path)):
            later, earlier, agreed = map(arrays.numbers, run.columns)
            later = later.view(np.int64)
            first = int(signatures.window_starts(later[:1])[0])
            dropped, kept, agreed = chooser.choose(later, earlier, agreed, signatures.window(first), first)
            parts, origins = signatures.locate(dropped)
            columns = [
                *(column.astype(np.uint32) for column in signatures.locate(kept)),
                (agreed / HASHES).astype(np.float32),
            ]
            block = pa.record_batch(list(map(arrays.of_numbers, columns)), schema=_DROPS)
            for is_like_seen, found in examples.items():
                rows = np.flatnonzero((parts >= seen) & ((columns[0] < seen) == is_like_seen))
                for row in rows[_spread(len(rows))]:
                    match = (column[row].item() for column in columns)
                    found.append((int(parts[row]), Example(int(origins[row]), *match)))
            yield sorted_runs.keyed((parts << 32 | origins).view(np.uint64), block)

    sorted_runs.write(sorted_runs.in_runs(drops(), RUN_BYTES), _DROPS, target)
    return [found[place] for found in examples.values() for place in _spread(len(found))]


def _spread(count: int) -> list[int]:
    return sorted({count * place // EXAMPLES for place in range(min(count, 1) * EXAMPLES)})


def drops_in(path: Path, part: int) -> Entries:
    """Return the dropped documents of one part, from the file that `cluster` has written."""
    block = sorted_runs.read(path, part << 32, part + 1 << 32)
    entries = np.zeros(len(block), ENTRY)
    entries["record"] = arrays.numbers(block["key"]).astype(np.uint32)
    for name in _DROPS.names:
        entries[name] = arrays.numbers(block[name])
    return entries
