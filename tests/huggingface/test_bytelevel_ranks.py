"""The compiled byte-level encoder on ranks, against tiktoken."""

import itertools
import random

import numpy as np
import pytest
import tiktoken
from hf_cases import FRAGMENTS, encode, texts_to_split
from tiktoken_ext import openai_public

from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.bytelevel import _encoder
from shardsmith.tokenizers.bytelevel.classes import stored_classes
from shardsmith.tokenizers.bytelevel.kernel import Kernel
from shardsmith.tokenizers.bytelevel.model import Added, Model
from shardsmith.tokenizers.bytelevel.patterns import DEEPSEEK3, GPT2, O200K, TIKTOKEN_SPELLINGS, split_name

BYTES = [bytes([byte]) for byte in range(256)]


def numbered(tokens) -> dict[bytes, int]:
    return {token: rank for rank, token in enumerate(dict.fromkeys(tokens))}


def reference(regex: str, ranks: dict[bytes, int], **special: int) -> tiktoken.Encoding:
    return tiktoken.Encoding("test", pat_str=regex, mergeable_ranks=ranks, special_tokens=special)


@pytest.mark.parametrize("regex", TIKTOKEN_SPELLINGS, ids=TIKTOKEN_SPELLINGS.values())
def test_words_are_tiktokens(regex):
    """Our words and all pairs of bytes make the vocabulary, so any other word gives other ids."""
    splitter, texts = _encoder.Splitter(split_name(regex), stored_classes()), texts_to_split()
    words = [
        [text[start:end] for start, end in itertools.pairwise([0, *_encoder.word_ends(splitter, text).cast("I")])]
        for text in map(str.encode, texts)
    ]
    ranks = numbered(itertools.chain(BYTES, map(b"".join, itertools.product(BYTES, BYTES)), *words))
    encoding = reference(regex, ranks)
    for text, ours in zip(texts, words, strict=True):
        assert encoding.encode_ordinary(text) == [ranks[word] for word in ours], ascii(text[:200])


@pytest.mark.parametrize(
    ("name", "split"), [("r50k_base", "gpt2"), ("cl100k_base", "cl100k-tiktoken"), ("o200k_base", "o200k")]
)
def test_tiktokens_own_spellings_are_known(monkeypatch, name, split):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *args, **options: {})  # which would download
    assert split_name(getattr(openai_public, name)()["pat_str"]) == split
    assert split_name(DEEPSEEK3[2]) is None


def test_every_code_point_has_tiktokens_class():
    """Under o200k, these neighbours tell all classes apart, and a merge with each shows where a word ends."""
    pairs = [bytes([marker, lead]) for marker in b"a1!" for lead in range(0xC2, 0xF5)]
    ranks = numbered([*BYTES, *(bytes([last]) + b"A" for last in range(0x80, 0xC0)), *pairs])
    points = np.r_[0x80:0xD800, 0xE000:0x34000, 0xE0000:0xE0200, 0x34000:0x110000:61]
    text = np.tile(np.array(list(map(ord, "a_\n1_\n!!_\n_Aa\n")), "<u4"), (len(points), 1))
    text[text == ord("_")] = points.repeat(4)
    documents = [block.tobytes().decode("utf-32-le") for block in np.array_split(text, 64)]
    encoding, kernel = reference(O200K, ranks), Kernel(Model.from_ranks(ranks, "o200k", len(ranks)))
    for document in documents:
        assert np.array_equal(encode(kernel, [document])[0], encoding.encode_ordinary(document))


def test_random_ranks():
    """Ranks in any order and with gaps, tokens that several pairs make, and tokens that none does."""
    for seed in range(150):
        rng = random.Random(seed)
        regex = rng.choice(list(TIKTOKEN_SPELLINGS))
        parts = rng.choice(["ab", "aab \xe9", "aA '\n", rng.sample(FRAGMENTS, 4)])
        words = ["".join(rng.choices(parts, k=rng.randint(1, 5))).encode() for _ in range(rng.randint(0, 80))]
        tokens = list(numbered([*BYTES, *words, *(word[: rng.randint(1, 4)] for word in words)]))
        size = rng.choice([len(tokens), 70_000])
        ranks = dict(zip(tokens, rng.sample(range(size), len(tokens)), strict=True))
        model = Model.from_ranks(ranks, split_name(regex), size + 1, [Added(b"<end>", size)])
        documents = ["".join(rng.choices([*parts * 20, "<end>"], k=rng.choice([2, 5, 12, 300]))) for _ in range(40)]
        encoding = reference(regex, ranks, **{"<end>": size})
        expected = [encoding.encode(document, allowed_special="all") for document in documents]
        assert encode(Kernel(model, cache_bits=rng.choice([1, 12])), documents) == expected, seed


@pytest.mark.parametrize(
    ("ranks", "reason"),
    [
        (numbered(BYTES[1:]), "no token"),
        (numbered([*BYTES, b""]), "empty"),
        (numbered(BYTES) | {b"ab": 0}, "share an id"),
        (numbered(BYTES) | {b"ab": 300}, "outside the vocabulary"),
    ],
)
def test_odd_ranks_are_refused(ranks, reason):
    with pytest.raises(Unsupported, match=reason):
        Model.from_ranks(ranks, split_name(GPT2), 300)
