"""Exact copies across the corpus: each part's hashes are sorted, and a job compares one range of them in all parts."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.corpus import digests, runs

TRAITS = np.dtype([("draw", "<u4"), ("first", "?"), ("copy", "?")])
"""Of each row of a part: its draw for validation, whether it starts a document, and whether its run has it earlier."""

_HASHES = pa.schema({"rest": pa.uint64(), "row": pa.int64()})
_COPIES = pa.schema({"row": pa.int64()})


def hash_part(blocks: Iterable[pa.RecordBatch], are_documents: bool, hashes: Path, traits: Path) -> None:
    """A run holds a hash once, so a document that fills the corpus does not overload its range."""
    found = [np.empty(0, TRAITS)]

    def hashed() -> Iterator[pa.RecordBatch]:
        row = 0
        for block in blocks:
            own = digests.of_documents(block) if are_documents else digests.of_block(block)
            found.append(np.zeros(len(block), TRAITS))
            found[-1]["draw"] = digests.draws(own)
            found[-1]["first"] = block["first"].to_numpy(zero_copy_only=False) if are_documents else True
            rest = pa.record_batch([own[:, 1], np.arange(row, row + len(block))], schema=_HASHES)
            yield runs.keyed(own[:, 0], rest)
            row += len(block)

    def distinct(run: pa.RecordBatch) -> pa.RecordBatch:
        order, is_copy = _sorted(run)
        copies.append(run["row"].to_numpy()[order[is_copy]])
        return run.take(order[~is_copy])

    copies = [np.empty(0, np.int64)]
    runs.write(map(distinct, runs.in_runs(hashed())), _HASHES, hashes)
    table = np.concatenate(found)
    table["copy"][np.concatenate(copies)] = True
    with traits.open("wb") as file:
        np.save(file, table)


def find_copies(paths: list[Path], bucket: int, buckets: int, target: Path) -> None:
    """Writes the rows that are copies, keyed by the number of their part. `paths` is in record order."""

    def copies() -> Iterator[pa.RecordBatch]:
        for low, high in runs.ranges(paths, bucket, buckets):
            found = [runs.read(path, low, high) for path in paths]
            parts = np.repeat(np.arange(len(found), dtype=np.uint64), list(map(len, found)))
            hashes = pa.concat_batches(found)
            order, is_copy = _sorted(hashes)
            yield runs.keyed(parts[order[is_copy]], hashes.select(["row"]).take(order[is_copy]))

    runs.write(map(runs.by_key, runs.in_runs(copies())), _COPIES, target)


def copies_in(paths: list[Path], part: int) -> NDArray[np.int64]:
    return np.concatenate([runs.read(path, part, part + 1)["row"].to_numpy() for path in paths])


def _sorted(hashes: pa.RecordBatch) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The stable order of the hashes, and which places in it repeat the one before."""
    keys, rests = hashes["key"].to_numpy(), hashes["rest"].to_numpy()
    order = np.lexsort((rests, keys))
    keys, rests = keys[order], rests[order]
    is_copy = np.zeros(len(order), np.bool_)
    is_copy[1:] = (keys[1:] == keys[:-1]) & (rests[1:] == rests[:-1])
    return order, is_copy
