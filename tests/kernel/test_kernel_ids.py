"""The compiled encoder gives the library's ids."""

import base64
import random
from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kernel_models import ALL, SCRIPTS, SPACED_SYMBOLS, SYMBOLS, USUAL, lines, serialized, train
from sentencepiece import SentencePieceProcessor

from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.kernel import Kernel
from shardsmith.tokenizers.model_proto import ModelProto, TrainerSpec
from shardsmith.tokenizers.sentencepiece_version import VERSION

CHUNK = 1 << 14  # the encoder normalises this many bytes at a time

SPACES = [" ", "  ", " " * 9, "▁", "▁▁", " ▁ ", "\t", "\n", "\r\n", "\u00a0", "\u3000", "\u2028"]
VANISHING = ["\0", "\x01", "\x7f", "\u200b", "\u200d", "\ufeff", "\ufffd"]
COMPOSING = ["e\u0301", "\u0301", "a\u0323\u0302", "\u1112\u1161\u11ab", "\u1112", "\u1161", "ｶﾞ", "ｶ", "ﾞ", "か\u3099"]
EXPANDING = ["ﬁ", "㍿", "\ufdfa", "¨", "…", "½", "Ａ", "İ"]  # some gain spaces
UNKNOWN = ["\U000e0041", "\U0010ffff", "\ue000", "ᚠᚢ", "߷"]
RESERVED = ["<unk>", "<s>", "</s>", "<pad>", "<0x41>", "<|n", "|>"]
TIES = ["*" * 7, "=" * 13, "-" * 21, "....", "00000", "aaaa"]
WORDS = ["the", "of", "if", "a", "b", "x", "self", "return", "1234", "Привет", "日本語", "中", "😀"]
AWKWARD = [*SPACES, *VANISHING, *COMPOSING, *EXPANDING, *UNKNOWN, *RESERVED, *TIES, *WORDS, *SYMBOLS, *SPACED_SYMBOLS]

fragments = st.sampled_from(AWKWARD) | st.sampled_from(SPACES) | st.text(max_size=6)
texts = st.lists(fragments, max_size=14).map("".join)


def kernel_for(name: str, bits: int) -> Kernel:
    model = serialized(name)
    if VERSION < (0, 2, 2) and ModelProto.FromString(model).trainer_spec.model_type == TrainerSpec.UNIGRAM:
        with pytest.raises(Unsupported, match="ties"):
            Kernel(model, bits)
        pytest.skip("this version of sentencepiece encodes unigram models itself")
    return Kernel(model, bits, portable=bits in (1, 5))


class Pair:
    """The library, and encoders whose caches fill as the tests go. The one with the least cache is portable."""

    def __init__(self, name: str) -> None:
        self.library = SentencePieceProcessor(model_proto=serialized(name))
        self.kernels = {bits: kernel_for(name, bits) for bits in (1, 16)}

    def check(self, documents: Sequence[str]) -> None:
        expected = self.library.encode(list(documents), num_threads=1)
        for bits, kernel in self.kernels.items():
            found = kernel.encode(ragged(documents))
            assert len(found) == len(documents)
            for row, (document, ids) in enumerate(zip(documents, expected, strict=True)):
                if (ours := found[row].tolist()) != ids:
                    pytest.fail(f"cache_bits={bits}, document {row}, {document!r:.200}: {self.difference(ours, ids)}")

    def difference(self, ours: list[int], theirs: list[int]) -> str:
        place = next(place for place, (a, b) in enumerate(zip([*ours, -1], [*theirs, -2], strict=False)) if a != b)
        pieces = [self.library.id_to_piece(ids[max(0, place - 3) : place + 6]) for ids in (ours, theirs)]
        return f"around token {place} the encoder has {pieces[0]} and the library {pieces[1]}"


pair_for = cache(Pair)


def ragged(documents: Sequence[str]) -> Ragged:
    return Ragged.from_arrow(pa.array(documents, pa.large_string()))


def mixture(chance: random.Random, count: int) -> str:
    pools = chance.choices([lines(), AWKWARD, SPACES], k=count)
    return "".join(map(chance.choice, pools))


@pytest.mark.parametrize("name", ALL)
@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(st.lists(texts, max_size=6))
def test_any_text(name: str, documents: list[str]) -> None:
    pair_for(name).check(documents)


@pytest.mark.parametrize("name", ALL)
def test_awkward_text_alone_and_in_pairs(name: str) -> None:
    pair_for(name).check(["", *AWKWARD, *(first + second for first in AWKWARD for second in AWKWARD)])


@pytest.mark.parametrize("name", ALL)
def test_long_documents(name: str) -> None:
    chance = random.Random(name)
    pair_for(name).check([mixture(chance, count) for count in [10] * 100 + [300] * 10 + [10_000]])


@pytest.mark.parametrize("name", ["t5", "xlmr", "unigram-bytes", "unigram-across-words", "unigram-spaced-symbols"])
def test_ties_at_every_running_score(name: str) -> None:
    """The same few words recur from a score of 0 to beyond the point where the library sets it back."""
    chance = random.Random(0)
    words = [mark * count for mark in "=*-.0" for count in range(2, 40)] + WORDS + UNKNOWN + SYMBOLS
    pair_for(name).check([" ".join(chance.choices(words, k=count)) for count in (50, 500, 20_000, 50, 5000)])


@pytest.mark.parametrize("name", ALL)
def test_every_offset_at_a_chunk_seam(name: str) -> None:
    filler = "the value of a name " * (CHUNK // 20 + 1)
    across = [
        "e\u0301\u1112\u1161\u11ab",
        "<|endoftext|>",
        "x   ▁ y",
        "x  \u200b ",
        "ᚠᚢ\ue000",
        "of the a b",
        "\ufdfa日本",
    ]
    pair_for(name).check([filler[: CHUNK - back] + text for text in across for back in range(len(text.encode()) + 1)])


@pytest.mark.parametrize("name", ALL)
def test_runs_longer_than_a_chunk(name: str) -> None:
    runs = [unit * (2 * CHUNK // len(unit.encode()) + 1) for unit in (" ", "▁", "\0", "\x01", "\ue000", "=", "<|")]
    pair_for(name).check([form.format(run) for run in runs for form in ("{}", "a{}", "{}b", "a {} b")])


@pytest.mark.parametrize("name", USUAL)
def test_words_of_a_megabyte(name: str) -> None:
    chance = random.Random(0)
    unspaced = "".join(chance.choices(SCRIPTS[1][0], k=350_000))
    pair_for(name).check([base64.b64encode(chance.randbytes(750_000)).decode(), unspaced, "x " + "=" * 1_000_001])


@pytest.mark.parametrize("name", ["t5", "bpe", "llama"])
def test_every_character(name: str) -> None:
    points = [*range(0xD800), *range(0xE000, 0x20000), *range(0x2F800, 0x2FA20), *range(0x20000, 0x110000, 997)]
    pair_for(name).check(["".join(map(chr, points[start : start + 50])) for start in range(0, len(points), 50)])


@pytest.mark.parametrize("bits", [2, 5, 9, 20])
@pytest.mark.parametrize("name", ["t5", "llama"])
def test_cache_of_any_size_empty_and_full(name: str, bits: int) -> None:
    documents = lines()[:1500]
    kernel, expected = kernel_for(name, bits), pair_for(name).library.encode(documents, num_threads=1)
    first, second = kernel.encode(ragged(documents)), kernel.encode(ragged(documents[::-1]))
    assert first.to_lists().to_pylist() == expected
    assert second.to_lists().to_pylist() == expected[::-1]


@pytest.mark.parametrize(("name", "dtype"), [("t5", np.uint16), ("xlmr", np.uint32)])
def test_ids_are_as_narrow_as_the_vocabulary_allows(name: str, dtype: type) -> None:
    for documents in [], [""], ["some text"]:
        assert pair_for(name).kernels[16].encode(ragged(documents)).values.dtype == dtype


@pytest.mark.parametrize("kind", ["word", "char"])
def test_other_kinds_of_model_are_refused(kind: str) -> None:
    with pytest.raises(Unsupported, match=f"{kind} model"):
        Kernel(train(model_type=kind))
