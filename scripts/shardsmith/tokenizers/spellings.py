"""Notices documents that spell special tokens as plain text, and documents that lack the model's own BOS."""

from collections.abc import Iterable
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Tokenizer
from shardsmith.tokenizers.documents import Marks

FIRST_SAMPLE = 256 << 10
ONE_IN = 256
"""After the first sample, one byte in this many is searched, at the start of each block."""


class Findings(TypedDict):
    """What is kept of a part, as JSON."""

    searched: int
    spelling: int
    """The documents that were searched, and those of them that spell a special token."""
    example: str | None
    can_parse: bool
    """Whether `parse_special_tokens` would turn the example into its token."""
    missing_bos: str | None


class SpecialTokenWatch:
    def __init__(self, tokenizer: Tokenizer, marks: Marks) -> None:
        self._tokenizer, self._marks = tokenizer, marks
        self._tokens = tokenizer.unparsed_tokens()
        self._credit, self._searched, self._spelling = FIRST_SAMPLE, 0, 0
        self._example: str | None = None
        self._starts = {token.encode()[:3] for token in self._tokens}

    def add(self, texts: Ragged) -> None:
        self._credit += len(texts.values) // ONE_IN
        size = min(self._credit, len(texts.values))
        if not (self._tokens and size):
            return
        self._credit -= size
        rows = int(np.searchsorted(texts.offsets, size))
        self._searched += rows
        sample = Ragged(texts.values[:size], np.minimum(texts.offsets[: rows + 1], size))
        text = sample.values.tobytes()
        if any(start in text for start in self._starts):  # Most texts are spared the import and the search.
            self._search(sample)

    def _search(self, sample: Ragged) -> None:
        import pyarrow.compute as pc

        found = pc.extract_regex(sample.to_binary(), f"(?P<token>{pattern_for(self._tokens)})").drop_null()
        self._spelling += len(found)
        if len(found) and self._example is None:
            self._example = found.field("token")[0].as_py().decode()

    def findings(self, counts: NDArray[np.int64]) -> Findings:
        """`counts` says how often each id was written. Texts that bring their own BOS do not lack it."""
        bos = self._tokenizer.expected_bos()
        is_missing = bos is not None and self._marks.bos is None and counts.any() and not counts[bos]
        return Findings(
            searched=self._searched,
            spelling=self._spelling,
            example=self._example,
            can_parse=self._example is not None and self._tokens[self._example],
            missing_bos=self._tokenizer.token_name(bos) if bos is not None and is_missing else None,
        )


def pattern_for(tokens: Iterable[str]) -> str:
    """A pattern that Arrow matches against the bytes of any of the tokens."""
    return "|".join("".join(rf"\x{byte:02x}" for byte in token.encode()) for token in tokens)
