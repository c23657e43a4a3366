"""Counts words in bounded memory."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from shardsmith.tokenizers.training.words import Words

if TYPE_CHECKING:
    from shardsmith.tokenizers.training._table import Table
    from shardsmith.tokenizers.training.portable import PortableTable

STEP = 1 << 18
"""Words of a counts file that are added between two looks at the capacity."""


def compiled_table() -> type[Table] | None:
    try:
        from shardsmith.tokenizers.training._table import Table
    except ImportError:
        return None
    return Table if sys.byteorder == "little" else None


class Tally:
    """Whoever adds to `table` calls `settle` after each block."""

    def __init__(self, capacity: int, new_table: Callable[[], Table | PortableTable] | None = None) -> None:
        new_table = new_table or compiled_table()
        if new_table is None:
            from shardsmith.tokenizers.training.portable import PortableTable

            new_table = PortableTable
        self._capacity, self._new_table, self._threshold = capacity, new_table, 1
        self.table = new_table()

    def settle(self) -> None:
        if self.table.exceeds(self._capacity):
            words = self.words()
            self.table = self._new_table()
            words = words.pruned(self._capacity // 2)
            self.table.add_words(words.values, words.offsets, words.counts)
            self._threshold = words.threshold

    def add_words(self, words: Words) -> None:
        self._threshold = max(self._threshold, words.threshold)
        for first in range(0, len(words), STEP):
            last = first + STEP
            self.table.add_words(words.values, words.offsets[first : last + 1], words.counts[first:last])
            self.settle()

    def words(self) -> Words:
        """Ends the use of the table."""
        return replace(Words.from_buffers(*self.table.export()), threshold=self._threshold)
