"""Tokenizers, and texts that try their corners."""

import functools
import json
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
}

FRAGMENTS = [
    *"   \n\n\r\t\x0b\x0c\x00\x1c\x7f\x85\xa0\u2003\u2028\u3000",
    *"''''stmdrvelSTLRE\u017f\u212a019\xb2\u0663\u2167!.-_/@[`{",
    *"\xe9\u0301\u0436\u4e2d\u6587\u3042\ud55c\u0e01\u2019\ufffd\U0001f600\U0001fae8\U00020000\U0001d7d8\U000323b0",
    *["'ll", "'re", "'ve", "'LL", "\r\n", "    ", " the", "ing", "Hello", "12345", "=" * 20, "x" * 61, " " * 33],
]


def texts(*more: str) -> st.SearchStrategy[str]:
    fragment = st.sampled_from([*FRAGMENTS, *more * 4])
    return st.lists(st.one_of(fragment, fragment, fragment, st.characters(codec="utf-8")), max_size=60).map("".join)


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
