"""A SentencePiece model as the tables that the compiled encoder is built from."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.model_proto import ModelProto, Piece, TrainerSpec
from shardsmith.tokenizers.sentencepiece_version import VERSION

UNKNOWN_PENALTY = np.float32(10)
MOST_PIECES = 1 << 23  # ranks have 24 bits
MOST_NESTED_SYMBOLS = 64  # the library looks no further among user-defined symbols that start alike


def _spelling(piece: str) -> bytes:
    """A piece as the encoder's normaliser writes it."""
    return piece.replace("\u2581", " ").encode()


class Model:
    """`serialized` is a model that the library has accepted."""

    def __init__(self, serialized: bytes) -> None:
        proto = ModelProto.FromString(serialized)
        trainer, normaliser = proto.trainer_spec, proto.normalizer_spec
        if trainer.model_type not in (TrainerSpec.UNIGRAM, TrainerSpec.BPE):
            raise Unsupported(f"it is a {TrainerSpec.ModelType.Name(trainer.model_type).lower()} model")
        if trainer.model_type == TrainerSpec.UNIGRAM and VERSION < (0, 2, 2):
            raise Unsupported("before version 0.2.2, it breaks ties between unigram splits in another way; upgrade it")
        if not normaliser.escape_whitespaces:
            raise Unsupported("the model does not escape white space")
        if not 0 < len(proto.pieces) <= MOST_PIECES:
            raise Unsupported("the vocabulary is too large")
        self.is_unigram: bool = trainer.model_type == TrainerSpec.UNIGRAM
        self.squeeze_spaces: bool = normaliser.remove_extra_whitespaces
        self.space_before: bool = normaliser.add_dummy_prefix and not trainer.treat_whitespace_as_suffix
        self.space_after: bool = normaliser.add_dummy_prefix and trainer.treat_whitespace_as_suffix
        self.rules, self.replacements = _normalisation_table(normaliser.precompiled_charsmap)

        self._texts, kinds, scores = zip(*((p.piece, p.type, p.score) for p in proto.pieces), strict=True)
        self._kinds, self._scores = np.array(kinds), np.array(scores, np.float32)
        self.vocab_size = len(self._texts)
        self._refuse_odd_pieces()
        self.unknown_id = self._ids(Piece.UNKNOWN)[0]
        self.byte_ids = sorted(self._ids(Piece.BYTE), key=self._texts.__getitem__)
        self.verbatim = {self._texts[id].encode(): id for id in self._ids(Piece.USER_DEFINED)}
        self.frozen = self._spellings(Piece.USER_DEFINED)
        self._normal = self._spellings(Piece.NORMAL)
        self.pieces = self._normal | self.frozen

    def _ids(self, kind: int) -> list[int]:
        return list(np.flatnonzero(self._kinds == kind).tolist())

    def _spellings(self, kind: int) -> dict[bytes, int]:
        # Normalised text has no plain space, so a piece that holds one never matches.
        return {_spelling(self._texts[id]): id for id in self._ids(kind) if " " not in self._texts[id]}

    def _refuse_odd_pieces(self) -> None:
        if set(map(type, self._texts)) != {str} or "\0" in "".join(self._texts):
            raise Unsupported("a piece is not text")
        if len(self._ids(Piece.UNKNOWN)) != 1:
            raise Unsupported("the model has no piece for unknown text")
        if not self.is_unigram and self._ids(Piece.UNUSED):
            raise Unsupported("the model has unused pieces")
        if not self._ids(Piece.NORMAL) or not np.isfinite(self._scores).all():
            raise Unsupported("the model has no usable scores")
        symbols = {self._texts[id] for id in self._ids(Piece.USER_DEFINED)}
        for symbol in symbols:
            if sum(symbol[:end] in symbols for end in range(1, len(symbol) + 1)) > MOST_NESTED_SYMBOLS:
                raise Unsupported("too many user-defined symbols start with one another")

    @cached_property
    def mergeable(self) -> dict[bytes, int]:
        """BPE: the normal pieces, then under ids of their own the characters that only occur within them."""
        characters = {character.encode() for character in set(b"".join(self._normal).decode())}
        missing = sorted(characters - self._normal.keys())
        return self._normal | {character: id for id, character in enumerate(missing, self.vocab_size)}

    @cached_property
    def ranks(self) -> NDArray[np.uint32]:
        """BPE: 0 for the pieces of the highest score, and so on. As in the library, -0.0 comes after 0.0."""
        bits = self._scores.view(np.int32).astype(np.int64)
        ascending = np.where(bits < 0, -(bits & 0x7FFFFFFF) - 1, bits)
        return np.unique(-ascending, return_inverse=True)[1].astype(np.uint32)

    @cached_property
    def scores(self) -> NDArray[np.float32]:
        """Unigram: what each id adds to the running score, and a zero for the id after the last."""
        normal = self._kinds == Piece.NORMAL
        scores = np.zeros(self.vocab_size + 1, np.float32)
        scores[:-1][normal] = self._scores[normal]
        for symbol, id in self.verbatim.items():
            scores[id] = 0.1 * (len(symbol) - 1)
        # An unknown character counts once, so with byte fallback only its first byte does.
        first_bytes = [id for byte, id in enumerate(self.byte_ids) if byte & 0xC0 != 0x80]
        scores[[self.unknown_id, *first_bytes]] = self._scores[normal].min() - UNKNOWN_PENALTY
        return scores


def _normalisation_table(table: bytes) -> tuple[NDArray[np.uint32], bytes]:
    size = int.from_bytes(table[:4], "little")
    replacements = table[4 + size :]
    try:
        replacements.decode()
    except UnicodeDecodeError:
        raise Unsupported("the model's normalisation table is not text") from None
    return np.frombuffer(table[4 : 4 + size], np.uint32), replacements
