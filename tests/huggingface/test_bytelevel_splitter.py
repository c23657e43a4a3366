"""The compiled pre-tokeniser against the library's."""

import functools
import itertools

import numpy as np
import pytest
from hf_cases import FRAGMENTS, PRE_TOKENIZERS, in_library, texts_to_split
from hypothesis import given, settings
from hypothesis import strategies as st

from shardsmith.tokenizers.bytelevel import _encoder
from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET

every_pattern = pytest.mark.parametrize("pattern", PRE_TOKENIZERS)


splitter = functools.cache(_encoder.Splitter)


def word_ends(pattern: str, text: bytes, is_last: bool = True) -> list[int]:
    """Fails unless the portable path and the processor's own agree."""
    own, portable = (_encoder.word_ends(splitter(pattern, None, flag), text, is_last) for flag in (False, True))
    assert bytes(own) == bytes(portable)
    return np.frombuffer(own, np.uint32).tolist()


def assert_splits_as_library(pattern: str, texts: list[str]) -> None:
    """Our words make a vocabulary that is looked up whole, so any other word gives other ids."""
    words = []
    for text in map(str.encode, texts):
        spelt = text.decode("latin-1").translate(ALPHABET)
        words.append([spelt[start:end] for start, end in itertools.pairwise([0, *word_ends(pattern, text)])])
    vocab = {word: id for id, word in enumerate(dict.fromkeys(itertools.chain(ALPHABET, *words)))}
    # An unknown word falls into bytes, which could pass for words of one byte, were it not for these merges.
    merges = [[left, right] for left in ALPHABET[:128] for right in ALPHABET[:128]]
    for pair in merges:
        vocab.setdefault("".join(pair), len(vocab))
    model = {"type": "BPE", "vocab": vocab, "merges": merges, "ignore_merges": True}
    spec = {"version": "1.0", "pre_tokenizer": PRE_TOKENIZERS[pattern], "model": model}
    encodings = in_library(spec).encode(texts)
    for text, ours, theirs in zip(texts, words, encodings, strict=True):
        assert theirs.tolist() == [vocab[word] for word in ours], ascii(text[:200])


@every_pattern
def test_words_are_the_librarys(pattern):
    assert_splits_as_library(pattern, texts_to_split())


@pytest.mark.parametrize("pattern", ["gpt2", "digits+gpt2", "cl100k", "qwen3.5", "o200k", "deepseek3"])
def test_every_code_point_has_the_librarys_class(pattern):
    """With merges of a marker and any byte, the ids show where a word ends after a marker."""
    markers = b"!a1"
    merges = [[ALPHABET[marker], lead] for marker in markers for lead in ALPHABET[0xC2:0xF5]]
    vocab = {token: id for id, token in enumerate([*ALPHABET, *map("".join, merges)])}
    model = {"type": "BPE", "vocab": vocab, "merges": merges}
    spec = {"version": "1.0", "pre_tokenizer": PRE_TOKENIZERS[pattern], "model": model}
    points = np.empty((0x110000 - 0x800, len(markers), 2), "<u4")
    points[:, :, 0], points[:, :, 1] = list(markers), np.r_[0:0xD800, 0xE000:0x110000][:, None]
    assert_splits_as_library(pattern, [block.tobytes().decode("utf-32-le") for block in points[:128]])

    library = in_library(spec)
    for block in np.array_split(points[128:], 64):
        text = block.tobytes().decode("utf-32-le")
        utf8 = text.encode()
        (ids,) = library.encode([text])
        is_end = np.zeros(len(utf8) + 1, bool)
        is_end[np.frombuffer(_encoder.word_ends(splitter(pattern), utf8), np.uint32)] = True
        after_markers = np.flatnonzero(np.frombuffer(utf8, np.uint8) < 0x80) + 1
        assert np.array_equal(is_end[after_markers], ids[(ids < 0x80) | (ids > 0xFF)] < 0x80)


BROKEN = [b"\x80", b"\xc0\xa0", b"\xc3", b"\xe2\x80", b"\xed\xa0\x80", b"\xf0\x9f\x98", b"\xf4\x90\x80\x80", b"\xff"]
any_bytes = st.lists(st.sampled_from([*map(str.encode, FRAGMENTS), *BROKEN * 2]), max_size=50).map(b"".join)


@every_pattern
@settings(derandomize=True, deadline=None, database=None)
@given(text=any_bytes)
def test_a_chunk_gives_only_words_that_stay(pattern, text):
    whole = word_ends(pattern, text)
    for size in range(len(text) + 1):
        ends = word_ends(pattern, text[:size], is_last=False)
        done = ends[-1] if ends else 0
        assert ends + [done + end for end in word_ends(pattern, text[done:])] == whole
    assert len(ends) >= len(whole) - 5


@every_pattern
@settings(derandomize=True, deadline=None, database=None)
@given(text=any_bytes)
def test_a_stray_byte_counts_as_a_control_character(pattern, text):
    cleaned = text.decode(errors="surrogateescape").translate(dict.fromkeys(range(0xDC80, 0xDD00), "\x01"))
    assert word_ends(pattern, text) == word_ends(pattern, cleaned.encode())


@every_pattern
def test_words_are_the_librarys_wherever_a_window_ends(pattern):
    corners = [
        "a'll",
        "A'\u017fb's",
        " \n \n  x",
        "!\n/\n/a",
        "1234567",
        "\u4e2dAB\u0301c",
        "\u2019a!!\u0301",
        "\xa0 1",
    ]
    fillers = ["x" * length for length in range(50, 68)] + ["! " * 30 + "!" * length for length in range(6)]
    tails = "", " a", " and so on" * 9
    assert_splits_as_library(pattern, list(map("".join, itertools.product(fillers, corners, tails))))
