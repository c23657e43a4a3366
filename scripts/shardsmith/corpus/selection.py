"""Which of a part's records go to one split, and what that does to the part's account."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from shardsmith.corpus import dedup, digests
from shardsmith.storage.receipts import Counts


class Selection:
    """`copies` is what `dedup.copies_in` takes, or None to keep them."""

    def __init__(self, traits: Path, copies: tuple[list[Path], int] | None, share: float, held_out: bool) -> None:
        table = np.load(traits)
        self._held_out, self._first = held_out, table["first"]
        self._side = digests.is_held_out(table["draw"], share) == held_out
        self.kept = self._side.copy()
        if copies:
            self.kept[table["copy"]] = False
            self.kept[dedup.copies_in(*copies)] = False

    def apply(self, blocks: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        row = 0
        for block in blocks:
            kept = self.kept[row : row + len(block)]
            row += len(block)
            if kept.any():
                yield block if kept.all() else block.filter(kept)
        if row != len(self.kept):
            raise RuntimeError(f"{len(self.kept)} records were hashed, but {row} were read")

    def counts(self, part: Counts) -> Counts:
        """What the reader dropped stays on the account of the part's own split."""
        dropped, other = ({}, {}) if self._held_out else (dict(part["dropped"]), dict(part["other"]))
        copies = self._side & ~self.kept
        if count := int(np.count_nonzero(copies & self._first)):
            dropped["duplicate"] = count
        if count := int(np.count_nonzero(copies & ~self._first)):
            other["duplicate_pieces"] = count
        documents = int(np.count_nonzero(self.kept & self._first))
        return Counts(read=documents + sum(dropped.values()), documents=documents, dropped=dropped, other=other)
