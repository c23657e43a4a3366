"""From places in texts to places among their tokens. The compiled encoders give ids alone, and no offsets."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from shardsmith.chat.turns import Span
from shardsmith.core import arrays
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Tokenizer
from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET, unspell

_BYTE_PIECE = re.compile(r"<0x[0-9A-F]{2}>")
OwnEncoders = Mapping[int, Callable[[Sequence[Span]], Ragged]]
"""For some rows, a function that gives the ids of each of some spans of the row's text."""


class Covered(NamedTuple):
    mask: NDArray[np.int8]
    """For all tokens, end to end: 1 if any part of the token lies in a span."""
    straddling: int
    """The number of texts in which a span starts within a token."""


class Offsets:
    """Tokens are spelt out. Where that gives the text again, as it does for byte-level models, offsets follow.

    Other models add, drop or change characters. There a place is measured by spelling out the tokens of the text
    before it. `encode` is the quickest encoder at hand.
    """

    def __init__(self, tokenizer: Tokenizer, encode: Callable[[Ragged], Ragged]) -> None:
        self._tokenizer, self._encode = tokenizer, encode

    def cover(self, texts: Ragged, ids: Ragged, spans: Ragged, own_encoders: OwnEncoders) -> Covered:
        """A row of `spans` has the start and the end of each, in bytes. Some rows may have an encoder of their own."""
        spelt = Ragged.from_arrow(self._spellings.to_binary().take(arrays.of_numbers(ids.values)))
        rows, places = Ragged(spelt.values, spelt.offsets[ids.offsets]), Ragged(spans.values.copy(), spans.offsets)
        if not (np.array_equal(rows.offsets, texts.offsets) and np.array_equal(rows.values, texts.values)):
            changed = np.flatnonzero(arrays.numbers(pc.not_equal(rows.to_binary(), texts.to_binary()))).tolist()
            for row in self._measure_stepwise(changed, texts, rows, places, own_encoders):
                for number, place in enumerate(spans[row].tolist()):
                    places[row][number] = self._sizes({row: [(0, place)]}, texts, own_encoders)[0] if place else 0
        owners = np.repeat(np.arange(len(places)), np.diff(places.offsets))
        edges = np.minimum(places.values + rows.offsets[owners], rows.offsets[owners + 1])
        starts, ends, owners = (own[edges[::2] < edges[1::2]] for own in (edges[::2], edges[1::2], owners[::2]))
        firsts, stops = np.searchsorted(spelt.offsets, starts, "right") - 1, np.searchsorted(spelt.offsets, ends)
        bounds = np.maximum.accumulate(np.stack([firsts, stops], axis=1).ravel())
        runs = np.diff(bounds, prepend=0, append=len(ids.values))
        mask = np.repeat((np.arange(len(runs)) % 2).astype(np.int8), runs)
        straddles = spelt.offsets[firsts] < starts
        return Covered(mask, len(np.unique(owners[straddles])))

    def _measure_stepwise(
        self, changed: list[int], texts: Ragged, spelt: Ragged, places: Ragged, own_encoders: OwnEncoders
    ) -> list[int]:
        """Moves the places of these rows to where they lie in `spelt`, and returns the rows for which that fails.

        Each stretch between two places is encoded after the stretch before it, so the work is linear in the text.
        """
        changed = sorted(changed, key=own_encoders.__contains__)
        cuts = [sorted({0, *places[row].tolist(), len(texts[row])}) for row in changed]
        pieces: dict[int, list[Span]] = {row: [] for row in changed}
        for row, own in zip(changed, cuts, strict=True):
            for before, (start, end) in zip([0, *own], pairwise(own), strict=False):
                pieces[row] += (before, start), (before, end)
        sizes = self._sizes(pieces, texts, own_encoders)
        reached, failed, first = arrays.running(sizes[1::2] - sizes[::2]).tolist(), [], 0
        for row, own in zip(changed, cuts, strict=True):
            moved = {cut: reached[first + number] - reached[first] for number, cut in enumerate(own)}
            first += len(own) - 1
            if moved[own[-1]] == len(spelt[row]):
                places[row][:] = [moved[place] for place in places[row].tolist()]
            else:
                failed.append(row)
        return failed

    def _sizes(self, pieces: dict[int, list[Span]], texts: Ragged, own_encoders: OwnEncoders) -> NDArray[np.int64]:
        """The length of each of these spans of some rows, once it is encoded and spelt out.

        The rows that have an encoder of their own come last.
        """
        usual: list[bytes] = []
        for row, spans in pieces.items():
            if row not in own_encoders:
                text = texts[row].tobytes()
                usual += [text[start:end] for start, end in spans]
        encoded = [self._encode(_texts(usual))]
        encoded += [own_encoders[row](spans) for row, spans in pieces.items() if row in own_encoders]
        return np.concatenate([np.diff(arrays.running(self._lengths[ids.values])[ids.offsets]) for ids in encoded])

    @cached_property
    def _lengths(self) -> NDArray[np.int64]:
        return np.diff(self._spellings.offsets)

    @cached_property
    def _spellings(self) -> Ragged:
        """The bytes of each id. None is empty, so every token has a place of its own."""
        tokenizer, alphabet = self._tokenizer, frozenset(ALPHABET)
        names = [tokenizer.token_name(id) or "?" for id in range(tokenizer.vocab_size)]
        if "Ġ" in "".join(names[id] for id in tokenizer.encode(Ragged.from_strings(["a b"])).values.tolist()):
            spelt = iter(unspell([name for name in names if alphabet.issuperset(name)]))
            return _texts([next(spelt) if alphabet.issuperset(name) else name.encode() for name in names])
        return _texts(list(map(_piece_bytes, names)))


def _piece_bytes(name: str) -> bytes:
    if _BYTE_PIECE.fullmatch(name):
        return bytes.fromhex(name[3:5])
    return name.replace("▁", " ").encode()


def _texts(texts: list[bytes]) -> Ragged:
    offsets = arrays.running(np.fromiter(map(len, texts), np.int64, len(texts)))
    return Ragged(np.frombuffer(bytearray().join(texts), np.uint8), offsets)
