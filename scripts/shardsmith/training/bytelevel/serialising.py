"""Writes tokens and merges as a tokenizer.json. Cheap to import."""

import json

from shardsmith.errors import ShardsmithError
from shardsmith.tokenizers.bytelevel.alphabet import spell


def refuse_clashes(tokens: list[bytes], specials: list[str]) -> None:
    for special in sorted(set(specials).intersection(map(spell, tokens))):
        raise ShardsmithError(
            f"A tokenizer.json cannot tell the special token {special!r} from an ordinary token that is spelt alike. "
            "Give it another name, such as <|name|>."
        )


def tokenizer_json(tokens: list[bytes], merges: list[tuple[bytes, bytes]], specials: list[str]) -> bytes:
    refuse_clashes(tokens, specials)
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    document = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": id, "content": token, **flags} for id, token in enumerate(specials, len(tokens))],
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
            "vocab": {token: id for id, token in enumerate([*map(spell, tokens), *specials])},
            "merges": [[spell(left), spell(right)] for left, right in merges],
        },
    }
    return json.dumps(document, ensure_ascii=False).encode()
