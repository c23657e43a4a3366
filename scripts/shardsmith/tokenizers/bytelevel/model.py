"""A byte-level BPE tokenizer as plain data: all that the compiled encoder needs, whichever file it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.bytelevel.classes import stored_classes
from shardsmith.tokenizers.compiled import import_compiled

MOST_IDS = 1 << 20
MOST_MERGES = (1 << 24) - 1


class Added(NamedTuple):
    """A token that is cut out of the text before it is split. One that `stays_text` only hides others within it."""

    content: bytes
    id: int
    stays_text: bool = False
    strips_before: bool = False
    strips_after: bool = False


@dataclass(frozen=True)
class Model:
    tokens: Ragged
    """The bytes of each id. The row is empty for an id that no word can give. A byte without a token is dropped."""
    merges: NDArray[np.uint32]
    """A row for each merge, the best first: the left id, the right id, and the id that they give."""
    split: str
    """A name from `patterns`."""
    classes: bytes
    """The class of each code point, as the reference's regex engine sees it. See `classes`."""
    vocab_size: int
    ids_are_ranks: bool = False
    """Whether a merge's rank is the id that it gives, rather than its row."""
    ignore_merges: bool = False
    """Whether a word that is a token becomes that token, whatever the merges would make of it."""
    prefix_space: bool = False
    is_nfc: bool = False
    added: Sequence[Sequence[Added]] = ()
    """Each group is sought in the text that the groups before it have left."""

    @classmethod
    def from_ranks(cls, ranks: Mapping[bytes, int], split: str, vocab_size: int, added: Sequence[Added] = ()) -> Self:
        """The model that tiktoken makes of tokens whose ids are their ranks. Raises Unsupported."""
        compiled = import_compiled("shardsmith.tokenizers.bytelevel._parser")
        if any(bytes([byte]) not in ranks for byte in range(256)):
            raise Unsupported("some bytes have no token")
        if b"" in ranks:
            raise Unsupported("a token is empty")
        tokens = tokens_by_id(ranks, vocab_size)
        merges = np.frombuffer(compiled.merges_of_tokens(tokens), np.uint32).reshape(-1, 3)
        return cls(
            tokens, merges, split, stored_classes(), vocab_size, ids_are_ranks=True, ignore_merges=True, added=[added]
        )


def tokens_by_id(ids: Mapping[bytes, int], vocab_size: int) -> Ragged:
    """The rows of `Model.tokens`. Raises Unsupported."""
    if vocab_size >= MOST_IDS:
        raise Unsupported("the vocabulary is too large")
    by_id = dict(zip(ids.values(), ids, strict=True))
    if len(by_id) < len(ids):
        raise Unsupported("two tokens share an id")
    if by_id and not 0 <= min(by_id) <= max(by_id) < vocab_size:
        raise Unsupported("an id lies outside the vocabulary")
    rows = [by_id.get(id, b"") for id in range(vocab_size)]
    offsets = np.zeros(vocab_size + 1, np.int64)
    np.cumsum(np.fromiter(map(len, rows), np.int64, vocab_size), out=offsets[1:])
    return Ragged(np.frombuffer(b"".join(rows), np.uint8), offsets)
