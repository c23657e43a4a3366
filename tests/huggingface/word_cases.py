"""Tokenizers of the WordPiece and SentencePiece kinds, and texts that try the places where they may be cut."""

import functools
from random import Random
from typing import Any

from hf_cases import FRAGMENTS, added, fields_of

from shardsmith.tokenizers.wordcache import cuts
from shardsmith.tokenizers.wordcache.kernel import Kernel

T5, XLMR = "google-t5/t5-small", "FacebookAI/xlm-roberta-base"

CORNERS = [
    *FRAGMENTS,
    *"           \n\n\t\r..,<>[]#=▁▁aAeΣΣ\u0391\u0130",
    *"\u0301\u0308\u0338\u0600\u0d4e\U000110bd\u0e33\uff9e\u200d\u200b\ufeff\xad\xa8\xb4\ufdfa\u037e\u1fef\u2260",
    *"\u1100\u1161\u11a8\u0915\u094d\u093f\u4dc0\u5000\u9fff\uf900\uff1e\U0001f1e9\U0001f3fb\x01",
    *["<s>", "</s>", "<unk>", "<mask>", "[MASK]", "[UNK]", "<extra_id_1>", "<0x0A>", "##", "a ", " a", "world"],
]


def nasty_texts(chance: Random, count: int, words: list[str]) -> list[str]:
    """Each text draws on a few fragments, so that their combinations come up."""
    pools = ([" ", *chance.sample(CORNERS, 5), *chance.sample(words, min(2, len(words)))] for _ in range(count))
    return ["".join(chance.choices(pool, k=chance.choice([0, 1, 3, 8, 30]))) for pool in pools]


def portable_word_cache(tokenizer: Any, cache_bits: int) -> Kernel:
    """What `tokenizer.kernel` gives on a processor without AVX2."""
    library = tokenizer._library
    return Kernel(cuts.find(library), tokenizer._encode_short, tokenizer.vocab_size, cache_bits, library, portable=True)


def normalizers(*steps: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Sequence", "normalizers": list(steps)}


def metaspace(prepend: str = "always", split: bool = True) -> dict[str, Any]:
    return {"type": "Metaspace", "replacement": "▁", "prepend_scheme": prepend, "split": split}


def replace(kind: str, pattern: str, content: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": {kind: pattern}, "content": content}


@functools.cache
def precompiled() -> dict[str, Any]:
    return fields_of(T5)["normalizer"]


MARK_SPACES = replace("String", " ", "▁")
LLAMA = normalizers({"type": "Prepend", "prepend": "▁"}, MARK_SPACES)
GEMMA_SPLIT = {"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithPrevious", "invert": False}
WORDS_THEN_MARKS = {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, metaspace()]}
SHAPES = ["bert", "unicode", "xlmr", "converted", "llama", "mistral", "gemma"]


def steps(chance: Random, shape: str) -> tuple[str, Any, Any]:
    """A kind of model, a normaliser and a pre-tokeniser."""
    either, prepend = chance.choice(["BPE", "Unigram"]), chance.choice(["always", "first", "never"])
    match shape:
        case "bert":
            flags = ["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"]
            normalizer = {"type": "BertNormalizer"} | {flag: chance.random() < 0.7 for flag in flags}
            return "WordPiece", normalizer, {"type": "BertPreTokenizer"}
        case "unicode":
            kinds = chance.sample(["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents"], chance.randint(0, 3))
            split = {"type": chance.choice(["BertPreTokenizer", "Whitespace", "WhitespaceSplit"])}
            return chance.choice(["WordPiece", "Unigram"]), normalizers(*({"type": kind} for kind in kinds)), split
        case "xlmr":
            return either, precompiled(), WORDS_THEN_MARKS
        case "converted":
            strip = [{"type": "Strip", "strip_left": False, "strip_right": True}] * chance.randint(0, 1)
            squeeze = replace("Regex", " {2,}", chance.choice(" ▁"))
            split = chance.choice([metaspace(prepend), metaspace(prepend, either != "BPE"), WORDS_THEN_MARKS])
            return either, normalizers(precompiled(), *strip, squeeze), split
        case "llama":
            return "BPE", LLAMA, None
        case "mistral":
            return "BPE", None, metaspace(prepend, split=False)
        case _:
            return "BPE", MARK_SPACES, chance.choice([None, GEMMA_SPLIT])


def model(chance: Random, kind: str, words: list[str]) -> dict[str, Any]:
    """Random merges of the words' characters. Some span a space."""
    spelt = [word.replace(" ", "▁") for word in words]
    tokens = dict.fromkeys(["<unk>", "▁", *"".join(chance.sample(spelt, len(spelt) - 1))])
    tokens |= dict.fromkeys(f"<0x{byte:02X}>" for byte in range(256))
    merges = []
    for _ in range(60):
        parts = list("".join(chance.choices(spelt, k=chance.randint(1, 3)))[:8])
        if chance.random() < 0.9:
            parts = ["▁"] * chance.choice([0, 1, 1, 2]) + [part for part in parts if part != "▁"]
        while len(parts) > 1 and all(part in tokens for part in parts):
            at = chance.randrange(len(parts) - 1)
            merges.append(parts[at : at + 2])
            parts[at : at + 2] = ["".join(merges[-1])]
            tokens[parts[at]] = None
    fallback = {"byte_fallback": chance.random() < 0.5}
    if kind == "Unigram":  # Few different scores make ties.
        scores = [[token, -chance.randint(1, 6) * 1.1] for token in tokens]
        return {"type": kind, "unk_id": 0, "vocab": scores} | fallback
    if kind == "WordPiece":
        tokens |= dict.fromkeys(f"##{token}" for token in tokens if len(token) < 4)
    fields = {"type": kind, "unk_token": "<unk>", "vocab": {token: id for id, token in enumerate(tokens)}}
    if kind == "WordPiece":
        return fields | {"continuing_subword_prefix": "##", "max_input_chars_per_word": chance.choice([5, 100])}
    return fields | fallback | {"merges": merges, "fuse_unk": chance.random() < 0.7}


def random_tokenizer(chance: Random, shape: str) -> tuple[dict[str, Any], list[str]]:
    """The fields of a tokenizer.json, and the fragments that it knows."""
    words = [" ", "a", "b", *chance.sample(CORNERS, 6)]
    kind, normalizer, pre_tokenizer = steps(chance, shape)
    fields = {"version": "1.0", "normalizer": normalizer, "pre_tokenizer": pre_tokenizer}
    fields["model"] = model(chance, kind, words)
    parts = chance.choice([words, ["<", ">", "a", "B", "."]])
    contents = sorted({"".join(chance.choices(parts, k=chance.randint(1, 3))) for _ in range(chance.randint(0, 3))})
    flags = ["lstrip", "rstrip", "normalized", "special"]
    fields["added_tokens"] = [added(one, **{flag: chance.random() < 0.3 for flag in flags}) for one in contents]
    return fields, words + contents * 3
