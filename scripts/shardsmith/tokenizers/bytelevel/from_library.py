"""A tokenizer.json as a `Model`, where the compiled encoder is known to match the `tokenizers` library."""

from itertools import pairwise
from typing import Any

import numpy as np

from shardsmith.core import arrays
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.bytelevel import parsing
from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET
from shardsmith.tokenizers.bytelevel.model import Added, Model, tokens_by_id
from shardsmith.tokenizers.bytelevel.nfc import is_stable
from shardsmith.tokenizers.bytelevel.patterns import pattern_name
from shardsmith.tokenizers.bytelevel.probe import character_classes
from shardsmith.tokenizers.library import IS_LEGACY, AddedToken, Library

MODEL_KEYS = {
    *("type", "vocab", "merges", "byte_level", "ignore_merges", "unk_token", "fuse_unk", "byte_fallback", "dropout"),
    *("continuing_subword_prefix", "end_of_word_suffix"),
}


def describe(library: Library, added: dict[int, AddedToken], vocab_size: int, parse_special_tokens: bool) -> Model:
    """Raises Unsupported."""
    if library.model_type != "BPE":
        raise Unsupported(f"the model is {library.model_type}, not byte-level BPE")
    normalizer, pre_tokenizer, piece_normalizer, content = library.pipeline()
    split = pattern_name(pre_tokenizer)
    if split is None:
        raise Unsupported("the pre-tokeniser is not that of GPT-2, SmolLM2, Llama 3 or 4, Qwen, tekken or DeepSeek V3")
    is_nfc = _is_nfc(normalizer)
    if piece_normalizer not in (None, {"type": "PrefixSpace"}):
        raise Unsupported("the piece normaliser does more than add a space")
    bpe = parsing.Bpe(content)
    _check_settings(bpe.settings)
    spelt, ignore_merges = bpe.tokens(vocab_size), bool(bpe.settings.get("ignore_merges"))
    tokens = _tokens(spelt, ignore_merges)
    if bpe.settings.get("unk_token") is not None and not _has_all_bytes(tokens):
        raise Unsupported("some bytes become the unknown token")
    return Model(
        tokens=tokens,
        merges=bpe.merges(spelt),
        split=split,
        classes=character_classes(split == "digits+gpt2"),
        vocab_size=vocab_size,
        ignore_merges=ignore_merges,
        prefix_space=piece_normalizer is not None,
        is_nfc=is_nfc,
        added=[_added(added, normalized, parse_special_tokens, is_nfc) for normalized in (False, True)],
    )


def _check_settings(bpe: dict[str, Any]) -> None:
    if not bpe.get("byte_level"):
        raise Unsupported("the model is BPE on characters, not on bytes")
    if unknown := sorted(bpe.keys() - MODEL_KEYS):
        raise Unsupported(f"the model has the setting {unknown[0]}")
    if not all(isinstance(bpe.get(flag), bool | None) for flag in ("byte_level", "ignore_merges", "byte_fallback")):
        raise Unsupported("a setting of the model is neither true nor false")
    if bpe.get("continuing_subword_prefix") or bpe.get("end_of_word_suffix"):
        raise Unsupported("the model marks the start or the end of words")


def _tokens(spelt: Ragged, ignore_merges: bool) -> Ragged:
    """The bytes of the tokens that a word can give. No merge makes one that has a character outside the alphabet."""
    points = np.frombuffer(spelt.values.tobytes().decode().encode("utf-32-le"), "<u4")
    offsets = arrays.running(spelt.values & 0xC0 != 0x80)[spelt.offsets]
    byte_of = np.full(max(map(ord, ALPHABET)) + 2, -1, np.int16)
    byte_of[list(map(ord, ALPHABET))] = range(256)
    values = byte_of.take(points, mode="clip")
    tokens = Ragged(values.astype(np.uint8), offsets)
    foreign = set((np.searchsorted(offsets, np.flatnonzero(values < 0), "right") - 1).tolist())
    if not foreign:
        return tokens
    text, bounds = tokens.values.tobytes(), enumerate(pairwise(offsets.tolist()))
    ids = {text[start:end]: id for id, (start, end) in bounds if start < end and id not in foreign}
    if ignore_merges and not IS_LEGACY:
        # From version 1 on, the library takes such a character for its UTF-8, and so can find the token whole.
        for id in sorted(foreign):
            token = spelt[id].tobytes().decode()
            content = b"".join(bytes([ALPHABET.index(part)]) if part in ALPHABET else part.encode() for part in token)
            if content in ids or len(content) == 1:
                raise Unsupported(f"the token {token!r} has two spellings")
            ids[content] = id
    return tokens_by_id(ids, len(tokens))


def _has_all_bytes(tokens: Ragged) -> bool:
    """Of those that UTF-8 uses."""
    lone = tokens.values[tokens.offsets[:-1][np.diff(tokens.offsets) == 1]]
    return set(lone.tolist()) >= {*range(0xC0), *range(0xC2, 0xF5)}


def _added(added: dict[int, AddedToken], normalized: bool, parse_special: bool, is_nfc: bool) -> list[Added]:
    """The tokens that are sought after normalising, or those that are sought before."""
    tokens = []
    for id, token in added.items():
        stays_text = token.special and not parse_special
        if token.normalized != normalized:
            continue
        if token.single_word and not stays_text:
            raise Unsupported(f"the added token {token.content!r} matches only as a whole word")
        if normalized and is_nfc and not is_stable(token.content):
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
