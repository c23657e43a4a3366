"""Finds added tokens in blocks of texts, for a model whose own library does not know them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Encoder
from shardsmith.tokenizers.side_files import AddedToken
from shardsmith.tokenizers.spellings import pattern_for

CUT = b"\xff"
"""No UTF-8 has this byte."""


class AroundAdded:
    """Gives each added token its id, and has the stretches of text between them encoded one by one.

    `first` encodes the stretch that starts a text, and `later` those after a token. Where `later` would drop a space
    at the start of a stretch, `drops_spaces` has `first` encode that one, since it puts a space there itself.
    """

    def __init__(
        self, tokens: Sequence[AddedToken], dtype: np.dtype[Any], first: Encoder, later: Encoder, drops_spaces: bool
    ) -> None:
        self._dtype, self._first, self._later, self._drops_spaces = dtype, first, later, drops_spaces
        self._tokens = sorted(tokens, key=lambda token: -len(token.content))
        self._ids = {token.content.encode(): token.id for token in tokens}
        self._pattern = "|".join(
            r"\s*" * token.lstrip + pattern_for([token.content]) + r"\s*" * token.rstrip for token in self._tokens
        )

    def encode(self, texts: Ragged) -> Ragged:
        if not self._tokens or not len(texts.values):
            ids = self._first.encode(texts)
            return Ragged(ids.values.astype(self._dtype, copy=False), ids.offsets)
        rows = pc.split_pattern(pc.replace_substring_regex(texts.to_binary(), self._pattern, CUT + rb"\0" + CUT), CUT)
        # Each row now starts and ends with a stretch, which may be empty, and has a token between every two.
        parts, bounds = rows.flatten(), np.from_dlpack(rows.offsets).astype(np.int64)
        places = np.arange(len(parts)) - np.repeat(bounds[:-1], np.diff(bounds))
        is_token, is_first = places % 2 == 1, places == 0
        if self._drops_spaces:
            is_first |= ~is_token & np.from_dlpack(pc.starts_with(parts, " ").cast(pa.uint8())).astype(bool)
        groups: list[tuple[NDArray[np.int64], Callable[[Ragged], Ragged]]] = [
            (np.flatnonzero(is_token), self._token_ids),
            (np.flatnonzero(is_first), self._first.encode),
            (np.flatnonzero(~is_token & ~is_first), self._later.encode),
        ]
        kind = pa.large_list(pa.from_numpy_dtype(self._dtype))
        encoded = [encode(Ragged.from_arrow(parts.take(own))).to_lists().cast(kind) for own, encode in groups]
        order = np.argsort(np.concatenate([own for own, _ in groups]), kind="stable")
        ids = Ragged.from_arrow(pa.concat_arrays(encoded).take(order))
        return Ragged(ids.values, ids.offsets[bounds])

    def _token_ids(self, spellings: Ragged) -> Ragged:
        distinct = spellings.to_binary().dictionary_encode()
        ids = np.array(list(map(self._id_of, distinct.dictionary.to_pylist())), self._dtype)
        return Ragged(ids[distinct.indices.to_numpy()], np.arange(len(spellings) + 1))

    def _id_of(self, spelling: bytes) -> int:
        """A spelling may have white space around it, which its token strips."""
        if spelling in self._ids:
            return self._ids[spelling]
        return next(token.id for token in self._tokens if token.content.encode() in spelling)
