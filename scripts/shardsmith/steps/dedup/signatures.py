"""The MinHash signatures of a part's documents, and the sorted keys of their bands."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.blocks import ORIGIN_TYPE, flags, origins
from shardsmith.core.column_names import ANSWER, FIRST, IS_GOOD, LAST, SETTING
from shardsmith.engine import digests, sorted_runs, texts
from shardsmith.steps.dedup import _minhash
from shardsmith.steps.dedup.bands import HASHES
from shardsmith.steps.words import words

SIGNATURE_BYTES = 2 * HASHES
WINDOW_BITS = 15
WINDOW = 1 << WINDOW_BITS
"""So many signatures are made, mapped or compared at a time."""
RUN_BYTES = 16_000_000
SHORT = 50
"""A text of fewer words is like another only if both have the same symbols and accents.

In a text this short, one other word in the middle is enough to bring the similarity below 0.8.
"""

_SPLIT_BYTES = 1 << 19
"""So much text is split into words at a time, so that their hashes stay in the processor's cache."""
_KEYS = pa.schema({"origin": ORIGIN_TYPE})


def sign_part(blocks: Iterable[pa.RecordBatch], field: str | None, rows: int, signatures: Path, keys: Path) -> None:
    """`signatures` gets a row for each origin, and `keys` the origins by band key. Equal keys keep their order."""
    with signatures.open("wb") as file:

        def keyed() -> Iterator[pa.RecordBatch]:
            for block in (piece for whole in filter(len, blocks) for piece in _by_window(whole)):
                numbers, compared = origins(block), texts.of_records(block, field)
                table, word_counts = _signed(compared)
                is_short = word_counts < SHORT
                table.view(np.uint64)[:] ^= words.symbol_hashes(compared, is_short)[:, None]
                if SETTING in block.schema.names:  # A system prompt may hold what a short conversation is about.
                    table.view(np.uint64)[:] ^= (
                        digests.of_records(pa.record_batch([block[SETTING]], ["setting"]))[:, :1] * is_short[:, None]
                    )
                if ANSWER in block.schema.names:
                    table ^= _of_minor_answers(block[ANSWER], word_counts)
                # A piece of a large document is like only another in the same place: first, middle or last.
                table ^= (~flags(block, FIRST) + np.uint16(2) * ~flags(block, LAST))[:, None]
                if IS_GOOD in block.schema.names:  # A bad answer is no copy of a good one, however long their prompt.
                    table ^= (np.uint16(4) * ~arrays.numbers(block[IS_GOOD]))[:, None]
                spread = np.zeros((int(numbers[-1] - numbers[0]) + 1, HASHES), np.uint16)
                spread[numbers - numbers[0]] = table
                file.seek(int(numbers[0]) * SIGNATURE_BYTES)
                file.write(spread.data)
                has_words = word_counts > 0
                bands = _minhash.band_keys(table, rows)[has_words]
                owners = arrays.of_numbers(np.repeat(numbers[has_words], bands.shape[1]))
                yield sorted_runs.keyed(bands.ravel(), pa.record_batch([owners], schema=_KEYS))

        sorted_runs.write(map(sorted_runs.by_key, sorted_runs.in_runs(keyed(), RUN_BYTES)), _KEYS, keys)


def _signed(given: pa.Array) -> tuple[NDArray[np.uint16], NDArray[np.int64]]:
    """Return each text's signature, and the number of its words."""
    table, counts = np.empty((len(given), HASHES), np.uint16), np.empty(len(given), np.int64)
    for start, stop in stretches(arrays.offsets(given)[:-1] // _SPLIT_BYTES):
        found = words.of_texts(given[start:stop])
        table[start:stop], counts[start:stop] = _minhash.signatures(found.hashes, found.offsets), np.diff(found.offsets)
    return table, counts


def _of_minor_answers(answers: pa.Array, text_words: NDArray[np.int64]) -> NDArray[np.uint16]:
    """Return the signatures of the answers that are under a third of their texts, and zeros for the others.

    Mixed into the texts' signatures, they let two hashes agree only if they do for both the text and the answer. A
    longer answer needs no such help, since another one brings the similarity of the whole down to a half.
    """
    table, counts = _signed(answers)
    table.view(np.uint64)[:] ^= words.symbol_hashes(answers, counts < SHORT)[:, None]
    table[3 * counts >= text_words] = 0
    return table


def _by_window(block: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Yield the records of each window, by their origins. A transform may have changed their order."""
    numbers = origins(block)
    if (numbers[1:] < numbers[:-1]).any():
        block = block.take(np.argsort(numbers))
    for start, stop in stretches(origins(block) >> WINDOW_BITS):
        yield block[start:stop]


def stretches(values: NDArray[np.integer]) -> Iterator[tuple[int, int]]:
    """Return the start and the stop of each stretch of equal values."""
    starts = np.flatnonzero(values[1:] != values[:-1]) + 1
    return pairwise([0, *starts.tolist(), len(values)] if len(values) else [])


class Signatures:
    """The signatures of all parts. A document's number counts the origins through the corpus, so earlier is lower."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self.starts = arrays.running(np.array([path.stat().st_size // SIGNATURE_BYTES for path in paths], np.int64))
        """The first number of each part, and the number after the last."""

    def locate(self, numbers: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the part and the origin of each document."""
        parts = self.starts.searchsorted(numbers, "right") - 1
        return parts, numbers - self.starts[parts]

    def window_starts(self, numbers: NDArray[np.int64]) -> NDArray[np.int64]:
        return numbers - self.locate(numbers)[1] % WINDOW

    def window(self, first: int) -> NDArray[np.uint16]:
        """Return the window that starts with this document. It is mapped, so that only the used rows are read."""
        part = int(self.starts.searchsorted(first, "right")) - 1
        shape = min(WINDOW, int(self.starts[part + 1]) - first), HASHES
        return np.memmap(self._paths[part], np.uint16, "r", (first - int(self.starts[part])) * SIGNATURE_BYTES, shape)
