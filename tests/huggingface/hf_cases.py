"""Tokenizers, and texts that try their corners."""

import functools
import itertools
import json
import random
from pathlib import Path
from typing import Any

import pyarrow as pa
from huggingface_hub import hf_hub_download
from hypothesis import strategies as st

from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers import library
from shardsmith.tokenizers.base import Encoder
from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET

GPT2, SMOLLM2, BERT = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct", "google-bert/bert-base-uncased"

CL100K = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
QWEN35 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}"
    r"| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
O200K = (
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
TEKKEN = (
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
DEEPSEEK3 = [
    r"\p{N}{1,3}",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    "[!\"#$%&'()*+,\\-./:;<=>?@\\[\\\\\\]^_`{|}~][A-Za-z]+|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+"
    "| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
]


def byte_level(**changes: bool) -> dict[str, Any]:
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True} | changes


def sequence(*steps: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Sequence", "pretokenizers": list(steps)}


def split_by(regex: str, behavior: str = "Isolated", invert: bool = False) -> dict[str, Any]:
    split = {"type": "Split", "pattern": {"Regex": regex}, "behavior": behavior, "invert": invert}
    return sequence(split, byte_level(use_regex=False))


PRE_TOKENIZERS = {
    "gpt2": byte_level(),
    "digits+gpt2": sequence({"type": "Digits", "individual_digits": True}, byte_level()),
    "cl100k": split_by(CL100K),
    "qwen2": split_by(CL100K.replace("{1,3}", "")),
    "qwen3.5": split_by(QWEN35),
    "o200k": split_by(O200K),
    "tekken": split_by(TEKKEN),
    "deepseek3": sequence(*(split_by(regex)["pretokenizers"][0] for regex in DEEPSEEK3), byte_level(use_regex=False)),
}

FRAGMENTS = [
    *"   \n\n\r\t\x0b\x0c\x00\x1c\x7f\x85\xa0\u2003\u2028\u3000",
    *"''''stmdrvelSTLRE\u017f\u212a019\xb2\u0663\u2167!.-_/@[`{",
    *"\xe9\u0301\u0436\u4e2d\u6587\u3042\ud55c\u0e01\u2019\ufffd\U0001f600\U0001fae8\U00020000\U0001d7d8\U000323b0",
    *"\u0416\u01c5\u02b0\u093e\u200d\u20ac\u3007\u3040\u3097\u3098\u3099\u309b\u30fb\u30fc\u9fa5\u9fa6\U0001d400",
    *["'ll", "'re", "'ve", "'LL", "\r\n", "    ", " the", "ing", "Hello", "12345", "=" * 20, "x" * 61, " " * 33],
]


def texts(*more: str) -> st.SearchStrategy[str]:
    fragment = st.sampled_from([*FRAGMENTS, *more * 4])
    return st.lists(st.one_of(fragment, fragment, fragment, st.characters(codec="utf-8")), max_size=60).map("".join)


@functools.cache
def texts_to_split() -> list[str]:
    """Every short text of some alphabets, which the splitter takes a word at a time, and long ones for its windows."""
    rng = random.Random(0)
    alphabets = {" \n\xa0'l1!": 5, "aA\u4e2d\u0301!/\n '": 4, "a\xe9 \n\0!1\u3042\u30fb\u3040": 4}
    short = [
        "".join(text)
        for alphabet, longest in alphabets.items()
        for size in range(longest + 1)
        for text in itertools.product(alphabet, repeat=size)
    ]
    plain = [fragment for fragment in FRAGMENTS if fragment.isascii() and len(fragment) < 6]
    kinds = [rng.sample(fragments, rng.randint(2, 30)) for fragments in [FRAGMENTS, plain] * 1000]
    long = ["".join(rng.choices(kind, k=rng.randint(1, 200))) for kind in kinds]
    return [*short, *long, "".join(short), "".join(long), " " * 5000 + "x" * 5000 + "'s"]


@functools.cache
def download(name: str) -> Path:
    """A model's tokenizer.json, with its configuration beside it."""
    hf_hub_download(name, "tokenizer_config.json")
    return Path(hf_hub_download(name, "tokenizer.json"))


def fields_of(name: str) -> dict[str, Any]:
    return json.loads(download(name).read_bytes())


def save(folder: Path, fields: dict[str, Any]) -> Path:
    path = folder / "tokenizer.json"
    path.write_text(json.dumps(fields))
    return path


def added(content: str, **flags: bool) -> dict[str, Any]:
    """The library numbers added tokens itself."""
    defaults = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"id": 0, "content": content} | defaults | flags


def small_bpe(**changes: Any) -> dict[str, Any]:
    """A byte's id is its value. `changes` go to the model if it has such a field."""
    vocab = {token: id for id, token in enumerate([*ALPHABET, "ab"])}
    model = {"type": "BPE", "vocab": vocab, "merges": [["a", "b"]], "ignore_merges": False, "dropout": None}
    model |= {"unk_token": None, "end_of_word_suffix": None}
    model |= {key: changes.pop(key) for key in model if key in changes}
    return {"version": "1.0", "pre_tokenizer": byte_level(), "model": model} | changes


def in_library(fields: dict[str, Any]) -> library.Library:
    return library.load(json.dumps(fields))


def encode(encoder: Encoder, texts: list[str]) -> list[list[int]]:
    return encoder.encode(Ragged.from_arrow(pa.array(texts, pa.large_string()))).to_lists().to_pylist()
