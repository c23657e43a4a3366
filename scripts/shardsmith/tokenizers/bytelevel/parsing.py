"""The JSON of a BPE model as arrays, with no Python object for each token or merge."""

import json
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.bytelevel.model import MOST_IDS, MOST_MERGES
from shardsmith.tokenizers.compiled import import_compiled

_PARSER = "shardsmith.tokenizers.bytelevel._parser"
# No token can spell these, since a string's quotes are escaped and a token's value is a number.
_VOCAB, _MERGES = re.compile(rb'"vocab"\s*:\s*(?=\{)'), re.compile(rb'"merges"\s*:\s*(?=\[)')


class _Member(NamedTuple):
    strings: Ragged
    numbers: NDArray[np.int64]
    rest: bytes
    """The JSON around it, with an empty list in its place."""


def _take(key: re.Pattern[bytes], content: bytes) -> _Member:
    """Raises Unsupported."""
    parser = import_compiled(_PARSER)
    if not (found := key.search(content)):
        raise Unsupported("the model lacks a vocabulary or merges")
    end, text, offsets, numbers = parser.flatten(content, found.end())
    strings = Ragged(np.frombuffer(text, np.uint8), np.frombuffer(offsets, np.int64))
    return _Member(strings, np.frombuffer(numbers, np.int64), b"[]".join([content[: found.end()], content[end:]]))


def without_merges(content: bytes) -> bytes:
    """A tokenizer.json or its model, with an empty list of merges. Where they cannot be cut out, it stays as it is."""
    try:
        return _take(_MERGES, content).rest
    except (Unsupported, ValueError):
        return content


class Bpe:
    """`content` is a model that the library has accepted, with its merges as pairs. Everything raises Unsupported."""

    def __init__(self, content: bytes) -> None:
        self._pairs, _, rest = _take(_MERGES, content)
        self._names, self._ids, rest = _take(_VOCAB, rest)
        self.settings: dict[str, Any] = json.loads(rest)
        is_taken = self.settings.get("vocab") == self.settings.get("merges") == []
        if not is_taken or len(self._names) != len(self._ids) or len(self._pairs) % 2:
            raise Unsupported("the model's vocabulary or merges have an unusual form")

    def tokens(self, vocab_size: int) -> Ragged:
        """The spelling of each id, or an empty row."""
        names, ids = self._names, self._ids
        if vocab_size >= MOST_IDS or len(self._pairs) // 2 >= MOST_MERGES:
            raise Unsupported("the vocabulary is too large")
        if ids.max(initial=0) >= vocab_size:
            raise Unsupported("an id lies outside the vocabulary")
        if not np.diff(names.offsets).all():
            raise Unsupported("a token is empty")
        starts, sizes = np.zeros((2, vocab_size), np.int64)
        starts[ids], sizes[ids] = names.offsets[:-1], np.diff(names.offsets)
        if np.count_nonzero(sizes) < len(ids):
            raise Unsupported("two tokens share an id")
        offsets = arrays.running(sizes)
        return Ragged(names.values[np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])], offsets)

    def merges(self, tokens: Ragged) -> NDArray[np.uint32]:
        """As `Model.merges`, given what `tokens` returns."""
        try:
            return np.frombuffer(import_compiled(_PARSER).merge_ids(tokens, self._pairs), np.uint32).reshape(-1, 3)
        except KeyError:
            raise Unsupported("a merge has a token that the vocabulary lacks") from None
