"""A SentencePiece model with the tokens and the roles that the files beside it add."""

from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.errors import InputError
from shardsmith.core.ragged import Ragged, id_type
from shardsmith.tokenizers import classes
from shardsmith.tokenizers.base import Encoder
from shardsmith.tokenizers.locate import ModelFiles
from shardsmith.tokenizers.model_proto import ModelProto, Piece
from shardsmith.tokenizers.sentencepiece import SentencePiece
from shardsmith.tokenizers.side_files import AddedToken, SideFiles


class ExtendedSentencePiece:
    """Treats added tokens as transformers does. Text without any gets the ids of the SentencePiece file alone."""

    library = "sentencepiece"

    def __init__(self, model: ModelFiles, parse_special_tokens: bool = False) -> None:
        self._path, self._base = model.path, SentencePiece(model.path)
        self._proto, self._side = ModelProto.FromString(self._base.serialized), SideFiles(model.side_files)
        tokens = self._side.added_tokens()
        self._check_ids(tokens)
        self._by_id = {token.id: token for token in tokens}
        self._ids = {token.content: token.id for token in tokens}
        self.vocab_size = max([self._base.vocab_size, *(token.id + 1 for token in tokens)])
        unseen = [token for token in tokens if not self._is_matched_by_library(token)]
        self._matched = [token for token in unseen if parse_special_tokens or not token.special]
        self._unparsed = [token.content for token in unseen if token.special and not parse_special_tokens]

    def _check_ids(self, tokens: list[AddedToken]) -> None:
        """An added token may rename a piece. If it renumbers one, the model's ids are not those of this file."""
        for token in tokens:
            if (own := self._base.token_id(token.content)) not in (None, token.id) and token.id < self._base.vocab_size:
                raise InputError(
                    str(self._path),
                    f"gives {token.content!r} the id {own}, and the files beside it say {token.id}",
                    "Put the model's tokenizer.json beside it, or set `tokenizer` to this file to use its own ids",
                )

    def _is_matched_by_library(self, token: AddedToken) -> bool:
        is_piece = self._base.token_name(token.id) == token.content
        return is_piece and self._proto.pieces[token.id].type == Piece.USER_DEFINED

    @property
    def matches_added_tokens(self) -> bool:
        return bool(self._matched)

    def own_ids(self) -> dict[str, int | None]:
        named = {role: self._side.named(role) for role in self._base.own_ids()}
        return {role: self.token_id(named[role][0]) if named[role] else id for role, id in self._base.own_ids().items()}

    def prefix_ids(self) -> list[int]:
        return classes.prefix_ids(self._side, self._side.stored_prefix(), self.own_ids()["bos"], self.token_id)

    def unparsed_tokens(self) -> dict[str, bool]:
        unlisted = {name: False for name in self._base.unparsed_tokens() if name not in self._ids}
        return unlisted | dict.fromkeys(self._unparsed, True)

    def token_id(self, token: str) -> int | None:
        return self._ids[token] if token in self._ids else self._base.token_id(token)

    def token_name(self, id: int) -> str | None:
        return self._by_id[id].content if id in self._by_id else self._base.token_name(id)

    def encode(self, texts: Ragged) -> Ragged:
        return self._reference.encode(texts)

    def kernel(self, cache_bits: int = 20, tables: Path | None = None) -> Encoder:
        first = self._base.kernel(cache_bits, tables)
        if self._later is self._base:
            return self._around(first, first)
        return self._around(first, self._later.kernel(cache_bits, Path(f"{tables}.later") if tables else None))

    @cached_property
    def _reference(self) -> Encoder:
        return self._around(self._base, self._later)

    def _around(self, first: Encoder, later: Encoder) -> Encoder:
        if not self._matched and id_type(self.vocab_size) == id_type(self._base.vocab_size):
            return first
        from shardsmith.tokenizers.added import AroundAdded

        drops_spaces = self._proto.normalizer_spec.remove_extra_whitespaces
        return AroundAdded(self._matched, id_type(self.vocab_size), first, later, drops_spaces)

    @cached_property
    def _later(self) -> SentencePiece:
        """The model for text after an added token. With `legacy: false`, no space is put before such text."""
        if self._side.config.get("legacy") is not False or not self._matched:
            return self._base
        proto = ModelProto.FromString(self._base.serialized)
        proto.normalizer_spec.add_dummy_prefix = False
        return SentencePiece(self._path, proto.SerializeToString())

    def decode(self, ids: NDArray[Any], keep_special_tokens: bool = False) -> str:
        own = self.own_ids()
        if not keep_special_tokens:
            ids = ids[~np.isin(ids, [id for role, id in own.items() if role != "unk" and id is not None])]
        is_added = np.isin(ids, self._spelt) | (ids >= self._base.vocab_size)
        texts = []
        for before, place in pairwise([-1, *np.flatnonzero(is_added).tolist(), len(ids)]):
            model = self._base if before < 0 else self._later
            texts.append(model.decode(ids[before + 1 : place], keep_special_tokens))
            if place < len(ids):
                texts.append(self.token_name(int(ids[place])) or "")
        return "".join(texts)

    @cached_property
    def _spelt(self) -> list[int]:
        """The ids that the library would not decode to the added token's text."""
        renamed = [id for id, token in self._by_id.items() if self._base.token_name(id) != token.content]
        return [*renamed, *(token.id for token in self._matched)]
