"""What the compiled encoder needs of a tokenizer, and whether it is known to match the library there."""

from typing import Any, NamedTuple

from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET, spell
from shardsmith.tokenizers.bytelevel.nfc import is_stable
from shardsmith.tokenizers.bytelevel.patterns import pattern_name
from shardsmith.tokenizers.library import IS_LEGACY, AddedToken, Library

MOST_IDS = 1 << 20
MOST_MERGES = (1 << 24) - 1
MODEL_KEYS = {
    *("type", "vocab", "merges", "byte_level", "ignore_merges", "unk_token", "fuse_unk", "byte_fallback", "dropout"),
    *("continuing_subword_prefix", "end_of_word_suffix"),
}


class Added(NamedTuple):
    content: bytes
    id: int
    stays_text: bool
    strips_before: bool
    strips_after: bool


class Model:
    """Raises Unsupported. Tokens are spelt in ALPHABET, and the library has checked the merges."""

    def __init__(
        self,
        library: Library,
        added: dict[int, AddedToken],
        vocab_size: int,
        parse_special_tokens: bool,
    ) -> None:
        if library.model_type != "BPE":
            raise Unsupported(f"the model is {library.model_type}, not byte-level BPE")
        normalizer, pre_tokenizer, piece_normalizer, model = library.pipeline()
        pattern = pattern_name(pre_tokenizer)
        if pattern is None:
            raise Unsupported("the pre-tokeniser is not that of GPT-2, SmolLM2, Llama 3 or Qwen 2")
        self.pattern, self.vocab_size = pattern, vocab_size
        self.is_nfc = _is_nfc(normalizer)
        if piece_normalizer not in (None, {"type": "PrefixSpace"}):
            raise Unsupported("the piece normaliser does more than add a space")
        self.prefix_space = piece_normalizer is not None
        self._read_bpe(model)
        self.added = [self._added(added, normalized, parse_special_tokens) for normalized in (False, True)]
        """The tokens that are sought before normalising, and those that are sought after."""

    def _read_bpe(self, bpe: dict[str, Any]) -> None:
        if not bpe.get("byte_level"):
            raise Unsupported("the model is BPE on characters, not on bytes")
        if unknown := sorted(bpe.keys() - MODEL_KEYS):
            raise Unsupported(f"the model has the setting {unknown[0]}")
        if not all(isinstance(bpe.get(flag), bool | None) for flag in ("byte_level", "ignore_merges", "byte_fallback")):
            raise Unsupported("a setting of the model is neither true nor false")
        if bpe.get("continuing_subword_prefix") or bpe.get("end_of_word_suffix"):
            raise Unsupported("the model marks the start or the end of words")
        self.vocab: dict[str, int] = bpe["vocab"]
        self.merges: list[list[str]] = bpe["merges"]
        self.ignore_merges = bool(bpe.get("ignore_merges"))
        self.byte_ids = [self.vocab.get(character, -1) for character in ALPHABET]
        """-1 for a byte without a token, which the library drops."""
        if self.vocab_size >= MOST_IDS or len(self.merges) >= MOST_MERGES:
            raise Unsupported("the vocabulary is too large")
        if len(set(self.vocab.values())) < len(self.vocab):
            raise Unsupported("two tokens share an id")
        if "" in self.vocab:
            raise Unsupported("a token is empty")
        if bpe.get("unk_token") is not None and -1 in self.byte_ids[:0xC0] + self.byte_ids[0xC2:0xF5]:
            raise Unsupported("some bytes become the unknown token")
        if self.ignore_merges and IS_LEGACY:
            self._drop_unspellable()
        elif self.ignore_merges:
            self._respell_vocab()

    def _drop_unspellable(self) -> None:
        """Before version 1, the library never finds a token that has a character outside the alphabet."""
        alphabet = set(ALPHABET)
        self.vocab = {token: id for token, id in self.vocab.items() if alphabet.issuperset(token)}
        self.merges = [merge for merge in self.merges if merge[0] + merge[1] in self.vocab]

    def _respell_vocab(self) -> None:
        """The library takes a character outside the alphabet for its UTF-8, and so can find such a token whole."""
        alphabet = set(ALPHABET)
        if alphabet.issuperset("".join(self.vocab)):
            return
        for token in [token for token in self.vocab if not alphabet.issuperset(token)]:
            spelt = "".join(part if part in alphabet else spell(part.encode()) for part in token)
            if spelt in self.vocab:
                raise Unsupported(f"the token {token!r} has two spellings")
            self.vocab[spelt] = self.vocab[token]

    def _added(self, added: dict[int, AddedToken], normalized: bool, parse_special: bool) -> list[Added]:
        """A special token that stays text still hides other tokens within its spelling."""
        tokens = []
        for id, token in added.items():
            stays_text = token.special and not parse_special
            if token.normalized != normalized:
                continue
            if token.single_word and not stays_text:
                raise Unsupported(f"the added token {token.content!r} matches only as a whole word")
            if normalized and self.is_nfc and not is_stable(token.content):
                raise Unsupported(f"the added token {token.content!r} may change under NFC")
            tokens.append(Added(token.content.encode(), id, stays_text, token.lstrip, token.rstrip))
        if IS_LEGACY and any(token.strips_after for token in tokens) and any(map(_starts_with_space, tokens)):
            raise Unsupported("an added token strips the white space that another starts with")
        return [] if all(token.stays_text for token in tokens) else tokens


def _starts_with_space(token: Added) -> bool:
    return token.content.decode()[:1].isspace()


def _is_nfc(normalizer: dict[str, Any] | None) -> bool:
    nfc = {"type": "NFC"}
    if normalizer in (None, {"type": "Sequence", "normalizers": []}):
        return False
    if normalizer in (nfc, {"type": "Sequence", "normalizers": [nfc]}):
        return True
    raise Unsupported("the normaliser does more than NFC")
