"""A rank file or a tekken.json, encoded by the `tiktoken` library."""

import unicodedata
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import tiktoken
from numpy.typing import NDArray

from shardsmith.core.errors import InputError
from shardsmith.core.ragged import Ragged, id_type
from shardsmith.tokenizers.base import BYTE_LEVEL_CACHE_BITS, Encoder, Unsupported
from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET, spell, unspell
from shardsmith.tokenizers.bytelevel.patterns import split_name
from shardsmith.tokenizers.ranks import Vocabulary

USUAL_SPELLINGS = {
    "bos": ("<|begin_of_text|>", "<s>", "<|startoftext|>", "<|endoftext|>"),
    "eos": ("<|end_of_text|>", "</s>", "<|endoftext|>"),
    "pad": ("<pad>", "<|finetune_right_pad_id|>", "<|finetune_right_pad|>"),
    "unk": ("<unk>",),
}
EXPECTED_BOS = ("<|begin_of_text|>", "<s>")
"""Llama's and Mistral's models are trained with these before every text."""


class Tiktoken:
    """With `parse_special_tokens`, a special token's spelling in a text becomes that token."""

    library = "tiktoken"

    def __init__(self, vocabulary: Vocabulary, parse_special_tokens: bool = False) -> None:
        self._file, self._ranks, self._settings = vocabulary.file, vocabulary.ranks, vocabulary.settings
        self._special = self._settings.special_tokens
        matched = self._special if parse_special_tokens else vocabulary.always_matched
        self._parsed = {token: id for token, id in self._special.items() if token in matched}
        self._roles = vocabulary.roles
        self._split = split_name(self._settings.pattern)
        self.vocab_size = max([max(self._ranks.values()), *self._special.values()]) + 1
        for short, long in pairwise(sorted(self._parsed)):
            if long.startswith(short):
                problem = f"the special token {long!r} starts with {short!r}, and tiktoken would match either by chance"
                is_added = {short, long} <= vocabulary.always_matched
                cure = "set `tokenizer` to the tokenizer.json" if is_added else "set `parse_special_tokens: false`"
                raise InputError(self._file, problem, f"Leave one of them out, or {cure}")

    def encode(self, texts: Ragged) -> Ragged:
        return Ragged.from_rows(list(map(self._encode, texts.to_strings())), id_type(self.vocab_size))

    def own_ids(self) -> dict[str, int | None]:
        usual = {role: self._first_of(spellings) for role, spellings in USUAL_SPELLINGS.items()}
        return usual | {role: self.token_id(token) for role, token in self._roles.items()}

    def prefix_ids(self) -> list[int]:
        return [self._special[token] for token in EXPECTED_BOS if token in self._special][:1]

    def unparsed_tokens(self) -> dict[str, bool]:
        return {token: True for token in self._special if token not in self._parsed}

    def token_id(self, token: str) -> int | None:
        """An ordinary token is spelt as in a byte-level tokenizer.json ("Ċ"), or else as its own text."""
        if token in self._special:
            return self._special[token]
        is_spelt = set(token) <= set(ALPHABET)
        return self._ranks.get(unspell([token])[0] if is_spelt else token.encode(errors="surrogatepass"))

    def token_name(self, id: int) -> str | None:
        if (token := self._tokens.get(id)) is None:
            return None
        return spell(token) if self._ranks.get(token) == id else token.decode()

    def decode(self, ids: NDArray[Any], keep_special_tokens: bool = False) -> str:
        kept = ids if keep_special_tokens else ids[~np.isin(ids, self._framing)]
        return b"".join(filter(None, map(self._tokens.get, kept.tolist()))).decode(errors="replace")

    def kernel(self, cache_bits: int = BYTE_LEVEL_CACHE_BITS, tables: Path | None = None) -> Encoder:
        from shardsmith.tokenizers.bytelevel.kernel import Kernel
        from shardsmith.tokenizers.bytelevel.model import Added, Model

        def describe() -> Model:
            if self._split is None:
                raise Unsupported("the compiled encoder does not know its split pattern")
            added = [Added(token.encode(), id) for token, id in self._parsed.items()]
            return replace(
                Model.from_ranks(self._ranks, self._split, self.vocab_size, added), is_nfc=self._settings.nfc
            )

        return Kernel.shared(tables, describe, self._encode, cache_bits)

    def _encode(self, text: str) -> NDArray[np.uint32]:
        library = self._library
        text = unicodedata.normalize("NFC", text) if self._settings.nfc else text
        try:
            if self._parsed:
                ids = library.encode_to_numpy(text, allowed_special="all", disallowed_special=())
            else:
                ids = np.array(library.encode_ordinary(text), np.uint32)
        except BaseException as error:  # A panic of Rust code is no Exception, and its class cannot be imported.
            if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
                raise
            problem = f"tiktoken cannot split the document that starts with {text[:40]!r} ({error})"
            cure = "Check that `pattern` matches no empty text, or leave the document out with `where`"
            raise InputError(self._file, problem, cure) from None
        # tiktoken drops whatever lies between the regex's matches. The known patterns match every character.
        if self._split is None and len(library.decode_bytes(ids.tolist())) < len(text.encode()):
            problem = f"its pattern skips some of the document that starts with {text[:40]!r}, which would be lost"
            raise InputError(self._file, problem, "Give a `pattern` that matches every character")
        return ids

    def _first_of(self, spellings: tuple[str, ...]) -> int | None:
        return next((self._special[token] for token in spellings if token in self._special), None)

    @cached_property
    def _library(self) -> tiktoken.Encoding:
        pattern = self._settings.pattern
        return tiktoken.Encoding(self._file, pat_str=pattern, mergeable_ranks=self._ranks, special_tokens=self._parsed)

    @cached_property
    def _tokens(self) -> dict[int, bytes]:
        """The bytes of each id. Of several special tokens with one id, the first names it."""
        special = {id: token.encode() for token, id in reversed(self._special.items())}
        return dict(zip(self._ranks.values(), self._ranks, strict=True)) | special

    @cached_property
    def _framing(self) -> list[int]:
        """The ids that stand for no text. Unless texts can spell them, that is any special token but the unknown."""
        own = self.own_ids()
        special = [id for token in self.unparsed_tokens() if (id := self._special[token]) != own["unk"]]
        return [id for id in (own["bos"], own["eos"], own["pad"], *special) if id is not None]
