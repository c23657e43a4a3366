"""Writes tokens and merges as a tokenizer.json. Cheap to import."""

import json
from collections.abc import Mapping

from shardsmith.core.errors import ShardsmithError
from shardsmith.tokenizers.bytelevel.alphabet import spell


def refuse_clashes(tokens: list[bytes], specials: list[str]) -> None:
    for special in sorted(set(specials).intersection(map(spell, tokens))):
        raise ShardsmithError(
            f"A tokenizer.json cannot tell the special token {special!r} from an ordinary token that is spelt alike. "
            "Give it another name, such as <|name|>."
        )


def tokenizer_json(tokens: list[bytes], merges: list[tuple[bytes, bytes]], specials: list[str]) -> bytes:
    """The special tokens get the ids after the others."""
    refuse_clashes(tokens, specials)
    return _document({token: id for id, token in enumerate([*map(spell, tokens), *specials])}, merges, specials)


def checked_json(vocab: Mapping[int, bytes], merges: list[tuple[bytes, bytes]], specials: list[str]) -> bytes:
    """From a user's vocabulary, in which the special tokens may have any ids, or none yet."""
    cure = "Pass the vocabulary and the merges as `train_bpe` returns them."
    if not isinstance(vocab, Mapping) or not all(
        type(id) is int and id >= 0 and isinstance(token, bytes) and token for id, token in vocab.items()
    ):
        raise ShardsmithError(f"`vocab` must map ids to the bytes of their tokens. {cure}")
    if not all(isinstance(special, str) and special for special in specials):
        raise ShardsmithError("Each of `special_tokens` must be a string that is not empty.")
    ordinary = dict(sorted(vocab.items()))
    special_ids: dict[str, int] = {}
    ids = {token: id for id, token in ordinary.items()}
    for special in specials:
        id = ids.get(special.encode(), max([*vocab, *special_ids.values()], default=-1) + 1)
        special_ids[special] = id
        ordinary.pop(id, None)
    known = set(ordinary.values())
    for byte in (byte for byte in range(256) if bytes([byte]) not in known):
        raise ShardsmithError(f"`vocab` has no token for the byte {byte}, so text would be lost. {cure}")
    for merge in merges:
        is_pair = len(merge) == 2 and all(isinstance(part, bytes) for part in merge)
        if not (is_pair and known.issuperset([*merge, b"".join(merge)])):
            raise ShardsmithError(f"The merge {merge!r} does not join two tokens of `vocab` into a third. {cure}")
    refuse_clashes(list(known), specials)
    spelt = {spell(token): id for id, token in ordinary.items()}
    return _document(spelt | special_ids, merges, sorted(specials, key=special_ids.__getitem__))


def _document(vocab: dict[str, int], merges: list[tuple[bytes, bytes]], specials: list[str]) -> bytes:
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    document = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": vocab[token], "content": token, **flags} for token in specials],
        "normalizer": None,
        "pre_tokenizer": byte_level,
        "post_processor": byte_level,
        "decoder": byte_level,
        "model": {
            "type": "BPE",
            "dropout": None,
            "unk_token": None,
            "continuing_subword_prefix": None,
            "end_of_word_suffix": None,
            "fuse_unk": False,
            "byte_fallback": False,
            "ignore_merges": False,
            "vocab": vocab,
            "merges": [[spell(left), spell(right)] for left, right in merges],
        },
    }
    return json.dumps(document, ensure_ascii=False).encode()
