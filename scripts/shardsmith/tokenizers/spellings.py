"""Notices documents that spell special tokens as plain text."""

from collections.abc import Iterable
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Tokenizer

FIRST_SAMPLE = 256 << 10
ONE_IN = 256
"""After the first sample, one byte in this many is searched, at the start of each block."""
FORMATTED_SHARE, FORMATTED_COUNT = 0.5, 10
"""A part counts as formatted already if this share of its searched documents, and this many, spell a special token."""


class Findings(TypedDict):
    """What is kept of a part, as JSON."""

    searched: int
    spelling: int
    """The documents that were searched, and those of them that spell a special token."""
    example: str | None
    can_parse: bool
    """Whether `parse_special_tokens` would turn the example into its token."""


class SpecialTokenWatch:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._tokens = tokenizer.unparsed_tokens()
        self._credit, self._searched, self._spelling = FIRST_SAMPLE, 0, 0
        self._example: str | None = None
        self._starts = {token.encode()[:3] for token in self._tokens}

    def add(self, texts: Ragged, ignored: NDArray[np.bool_] | None = None) -> None:
        """The `ignored` texts count neither way."""
        self._credit += len(texts.values) // ONE_IN
        size = min(self._credit, len(texts.values))
        if not (self._tokens and size):
            return
        self._credit -= size
        rows = int(np.searchsorted(texts.offsets, size))
        counts = np.ones(rows, np.bool_) if ignored is None else ~ignored[:rows]
        self._searched += int(counts.sum())
        sample = Ragged(texts.values[:size], np.minimum(texts.offsets[: rows + 1], size))
        text = sample.values.tobytes()
        if any(start in text for start in self._starts):  # Most texts are spared the import and the search.
            self._search(sample, counts)

    def _search(self, sample: Ragged, counts: NDArray[np.bool_]) -> None:
        import pyarrow.compute as pc

        found = pc.extract_regex(
            sample.to_binary().filter(arrays.of_flags(counts)), f"(?P<token>{pattern_for(self._tokens)})"
        ).drop_null()
        self._spelling += len(found)
        if len(found) and self._example is None:
            self._example = found.field("token")[0].as_py().decode()

    def findings(self) -> Findings:
        return Findings(
            searched=self._searched,
            spelling=self._spelling,
            example=self._example,
            can_parse=self._example is not None and self._tokens[self._example],
        )

    def refuse_formatted(self) -> None:
        """The unknown token is no sign of formatting: corpora such as WikiText spell it for rare words."""
        if not self._example or self._spelling < max(FORMATTED_COUNT, FORMATTED_SHARE * self._searched):
            return
        if self._tokenizer.token_id(self._example) != self._tokenizer.own_ids()["unk"]:
            raise ShardsmithError(
                f"Most documents of a part spell a special token such as {self._example}, which would be encoded as "
                f"plain text. If they are already formatted, as rendered chats are, {how_to_parse(self.findings())}. "
                "To keep the spellings as text, set `parse_special_tokens: false`."
            )


def how_to_parse(findings: Findings) -> str:
    folder = ", with `tokenizer` naming the model's folder rather than a SentencePiece file alone"
    return "set `parse_special_tokens: true`" + folder * (not findings["can_parse"])


def pattern_for(tokens: Iterable[str]) -> str:
    """A pattern that Arrow matches against the bytes of any of the tokens."""
    return "|".join("".join(rf"\x{byte:02x}" for byte in token.encode()) for token in tokens)
