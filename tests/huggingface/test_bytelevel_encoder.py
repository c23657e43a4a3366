"""The compiled byte-level encoder against the library."""

import base64
import random
import string
import sys
import unicodedata

import numpy as np
import pytest
from hf_cases import (
    CL100K,
    FRAGMENTS,
    GPT2,
    PRE_TOKENIZERS,
    SMOLLM2,
    added,
    byte_level,
    download,
    encode,
    fields_of,
    in_library,
    save,
    sequence,
    small_bpe,
    split_by,
    texts,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET, spell
from shardsmith.tokenizers.bytelevel.from_library import describe
from shardsmith.tokenizers.bytelevel.kernel import Kernel
from shardsmith.tokenizers.bytelevel.nfc import DOUBTFUL, combining_class
from shardsmith.tokenizers.huggingface import HuggingFace
from shardsmith.tokenizers.library import IS_LEGACY

NFC = {"type": "NFC"}
SPELLINGS = ["<|endoftext|>", "<|im_start|>", "<|im_", "<mask>", "<tool>", "<tool>s", "\u0316", "\u1161", "\u212b"]
ADDED = [
    added("<|endoftext|>", special=True),
    added("<mask>", special=True, lstrip=True, normalized=True),
    added("<tool>", rstrip=True),
    added("<tool>s"),
    added("endof"),
    *(added(" " * count, normalized=True) for count in (2, 3, 8)),
]
# name: the real model, changes to its file, and whether special tokens are parsed
VARIANTS = {
    "gpt2": (GPT2, {}, False),
    "smollm2": (SMOLLM2, {}, False),
    "smollm2, parsing": (SMOLLM2, {}, True),
    "llama3": (SMOLLM2, {"pre_tokenizer": PRE_TOKENIZERS["cl100k"], "ignore_merges": True}, False),
    "tiktoken": (GPT2, {"pre_tokenizer": split_by(CL100K, "Removed", invert=True)}, False),
    "qwen2": (GPT2, {"pre_tokenizer": PRE_TOKENIZERS["qwen2"], "normalizer": NFC, "added_tokens": ADDED}, False),
    "qwen3.5": (GPT2, {"pre_tokenizer": PRE_TOKENIZERS["qwen3.5"], "normalizer": NFC}, False),
    "llama4": (SMOLLM2, {"pre_tokenizer": PRE_TOKENIZERS["o200k"], "ignore_merges": True}, True),
    "tekken": (GPT2, {"pre_tokenizer": PRE_TOKENIZERS["tekken"], "ignore_merges": True}, False),
    "deepseek3": (SMOLLM2, {"pre_tokenizer": PRE_TOKENIZERS["deepseek3"], "added_tokens": ADDED}, True),
    "prefix space": (GPT2, {"pre_tokenizer": byte_level(add_prefix_space=True), "added_tokens": ADDED}, True),
}


@pytest.fixture(scope="module", params=VARIANTS)
def encoders(request, tmp_path_factory):
    """The library, the kernel, and a portable kernel, loaded from a file, whose cache evicts all the time."""
    name, changes, parse = VARIANTS[request.param]
    fields = fields_of(name) | changes
    fields["model"]["ignore_merges"] = fields.pop("ignore_merges", False)
    tokenizer = HuggingFace(save(tmp_path_factory.mktemp("model"), fields), parse)
    kernel, tables = tokenizer.kernel(), tmp_path_factory.mktemp("saved") / "tables"
    kernel.save(tables)
    loaded = Kernel.load(tables, lambda text: np.array(encode(tokenizer, [text])[0]), cache_bits=2, portable=True)
    return tokenizer, kernel, loaded


def assert_agree(encoders, documents: list[str]) -> None:
    expected = encode(encoders[0], documents)
    for kernel in encoders[1:]:
        found = encode(kernel, documents)
        assert len(found) == len(expected)
        assert [text[:200] for text, *ids in zip(documents, found, expected, strict=True) if ids[0] != ids[1]] == []


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(documents=st.lists(texts(*SPELLINGS), max_size=4))
def test_generated_texts(encoders, documents):
    assert_agree(encoders, documents)


def test_texts_of_many_chunks(encoders):
    rng = random.Random(0)
    kinds = [rng.sample(FRAGMENTS + SPELLINGS, rng.randint(2, 20)) for _ in range(30)]
    assert_agree(encoders, ["".join(rng.choices(kind, k=6000)) for kind in kinds])


def test_every_token_as_a_text(encoders):
    assert_agree(encoders, [encoders[0].decode(np.array([id])) for id in range(0, encoders[0].vocab_size, 7)])


def test_words_of_megabytes():
    tokenizer = HuggingFace(download(GPT2))
    letters = bytes(filter(lambda byte: chr(byte).isalpha(), base64.b64encode(random.Random(0).randbytes(1 << 20))))
    words = [letters.decode(), "a" * (2 << 20), "=" * (1 << 20), " " * (1 << 20) + "x", "\u4e2d\u6587" * (1 << 18)]
    assert_agree([tokenizer, tokenizer.kernel()], words)


@pytest.mark.parametrize("length", [2000, 2001])
def test_a_long_word_whose_first_tokens_depend_on_its_end(tmp_path, length):
    """Each pair of the chain outranks the one before it, so the merges run from right to left, across windows."""
    chain, pairs = "a", {}
    while len(chain) < length:
        chain += next(one for one in reversed(string.ascii_letters) if (chain[-1], one) not in pairs)
        pairs[chain[-2], chain[-1]] = None
    vocab = {token: id for id, token in enumerate([*ALPHABET, *map("".join, pairs)])}
    tokenizer = HuggingFace(save(tmp_path, small_bpe(vocab=vocab, merges=list(reversed(pairs)))))
    assert_agree([tokenizer, tokenizer.kernel()], [chain[1] * 3000 + chain[1:]])


def random_model(rng: random.Random) -> dict:
    """Merges out of order and twice over, tokens that no merge makes, bytes without a token, overlapping additions."""
    tokens, merges = list(spell("ab 1\n\xe9".encode())), []
    for _ in range(rng.randint(0, 60)):
        merges.append(rng.choices(tokens, k=2))
        tokens.append("".join(merges[-1]))
    merges = rng.choice([merges, merges[::2], rng.sample(merges, len(merges))])
    spellings = dict.fromkeys([*ALPHABET.replace("!", rng.choice(["", "!"])), *tokens, "\xe9 ", " \u4e2d"])
    contents = sorted({"".join(rng.choices("<>a \u3000", k=rng.randint(1, 4))) for _ in range(rng.choice([0, 3, 8]))})
    flags = "lstrip", "rstrip", "normalized", "special"
    return small_bpe(
        vocab={token: id for id, token in enumerate(spellings)},
        merges=merges,
        ignore_merges=rng.random() < 0.5,
        pre_tokenizer=rng.choice([*PRE_TOKENIZERS.values(), byte_level(add_prefix_space=True)]),
        normalizer=rng.choice([None, NFC]),
        added_tokens=[added(content, **{flag: rng.random() < 0.3 for flag in flags}) for content in contents],
    )


def strips_into_another(fields: dict) -> bool:
    return any(
        first["rstrip"] and second["content"][0].isspace() and first["normalized"] == second["normalized"]
        for first in fields["added_tokens"]
        for second in fields["added_tokens"]
    )


def test_random_models(tmp_path):
    for seed in range(150):
        rng = random.Random(seed)
        fields = random_model(rng)
        tokenizer = HuggingFace(save(tmp_path, fields), parse_special_tokens=rng.random() < 0.5)
        if IS_LEGACY and strips_into_another(fields):  # On such a model, the library itself may panic.
            with pytest.raises(Unsupported, match="strips the white space"):
                HuggingFace(save(tmp_path, fields), parse_special_tokens=True).kernel()
            continue
        kinds = ["ab", "aab \xe9", "ab 1\n\xe9!\u4e2d", "<>a \u3000\n"]
        documents = ["".join(rng.choices(kind, k=rng.choice([2, 4, 12, 150]))) for kind in kinds * 30]
        assert_agree([tokenizer, tokenizer.kernel(cache_bits=rng.choice([1, 12]))], documents)


def test_only_texts_that_nfc_may_change_go_to_the_library(tmp_path):
    path, asked = save(tmp_path, small_bpe(normalizer=NFC)), []
    library = HuggingFace(path)

    def reference(text):
        asked.append(text)
        return np.array(encode(library, [text])[0])

    kernel = Kernel(describe(in_library(small_bpe(normalizer=NFC)), {}, 257, False), reference, cache_bits=10)
    stable = ["plain", "caf\xe9 \ud55c \u4e2d \U0001f600", "x\u0334\u0316", "\u0e17\u0e35\u0e48"]
    doubtful = ["cafe\u0301", "x\u0316\u0334", "\u212b", "\u1112\u1161", "\ud558\u11ab", "\U000105d2\u0307", "\u0378"]
    assert_agree([library, kernel], stable + doubtful)
    assert asked == doubtful


def test_nfc_leaves_alone_every_character_that_is_taken_for_stable(tmp_path):
    """Also after each start of a composition, and with all marks in their order."""
    library = HuggingFace(save(tmp_path, small_bpe(normalizer=NFC, merges=[])))
    stable = {chr(point) for point in [*range(0xD800), *range(0xE000, 0xF0000)] if combining_class(point) != DOUBTFUL}
    marks = sorted(filter(unicodedata.combining, stable), key=unicodedata.combining)
    pairs = [unicodedata.normalize("NFD", chr(point)) for point in range(0x20000)]
    documents = ["a".join(sorted(stable)), "".join(["a", *marks]), *filter(stable.issuperset, pairs[:0x3400])]
    documents += [pair for pair in pairs[0x3400:] if len(pair) > 1 and stable.issuperset(pair)]
    assert list(map(bytes, encode(library, documents))) == list(map(str.encode, documents))


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"pre_tokenizer": split_by(CL100K.replace("{1,3}", "{1,2}"))}, "pre-tokeniser"),
        ({"pre_tokenizer": split_by(CL100K, "Contiguous")}, "pre-tokeniser"),
        ({"pre_tokenizer": split_by(CL100K, "Removed")}, "pre-tokeniser"),
        ({"pre_tokenizer": byte_level(use_regex=False)}, "pre-tokeniser"),
        ({"pre_tokenizer": sequence({"type": "Digits", "individual_digits": False}, byte_level())}, "pre-tokeniser"),
        ({"pre_tokenizer": split_by(CL100K)["pretokenizers"][0]}, "not on bytes"),
        ({"pre_tokenizer": sequence(*PRE_TOKENIZERS["deepseek3"]["pretokenizers"][1:])}, "pre-tokeniser"),
        ({"pre_tokenizer": split_by(CL100K.replace("{1,3}", "{1,3}+"))}, "pre-tokeniser"),
        ({"normalizer": {"type": "NFKC"}}, "normaliser"),
        ({"end_of_word_suffix": "</w>"}, "end of words"),
        ({"added_tokens": [added("ab", single_word=True)]}, "whole word"),
        ({"added_tokens": [added("e\u0301", normalized=True)], "normalizer": NFC}, "under NFC"),
        ({"vocab": {"a": 0, "b": 1, "ab": 2}, "unk_token": "a"}, "unknown token"),
        ({"vocab": {"a": 0, "b": 1, "ab": 1 << 20}}, "too large"),
        ({"vocab": {"a": 0, "b": 1, "ab": 2, "c": 2}}, "share an id"),
    ],
)
def test_other_models_are_refused(tmp_path, changes, reason):
    tokenizer = HuggingFace(save(tmp_path, small_bpe(**changes)))
    with pytest.raises(Unsupported, match=reason):
        tokenizer.kernel()


def test_without_the_compiled_module(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "shardsmith.tokenizers.bytelevel._encoder", None)
    tokenizer = HuggingFace(save(tmp_path, small_bpe()))
    with pytest.raises(Unsupported, match="C compiler"):
        tokenizer.kernel()
    assert encode(tokenizer, ["ab"]) == [[256]]


def test_invalid_utf8_keeps_its_bytes(tmp_path):
    kernel = HuggingFace(save(tmp_path, small_bpe(merges=[]))).kernel()
    noise = np.random.default_rng(0).integers(0, 256, 100_000, np.uint8)
    assert np.array_equal(kernel.encode(Ragged(noise, np.r_[0:1000:7, len(noise)])).values, noise)


def test_offsets_outside_the_text_are_refused(tmp_path):
    kernel = HuggingFace(save(tmp_path, small_bpe())).kernel()
    with pytest.raises(ValueError, match="outside the text"):
        kernel.encode(Ragged(np.zeros(3, np.uint8), np.array([0, 4])))
