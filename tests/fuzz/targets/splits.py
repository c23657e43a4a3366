"""The byte-level splitter against tiktoken's regex engine."""

from functools import cache
from itertools import chain, pairwise, product
from pathlib import Path
from random import Random

import cases
import tiktoken

from shardsmith.tokenizers.bytelevel._encoder import Splitter, word_ends
from shardsmith.tokenizers.bytelevel.classes import stored_classes
from shardsmith.tokenizers.bytelevel.patterns import TIKTOKEN_SPELLINGS

PLAIN = [*"aAlLs1 \n\r\t'!/", "'ll", "  "]
BYTES = [bytes([byte]) for byte in range(256)]


@cache
def splitter(name: str, portable: bool) -> Splitter:
    return Splitter(name, stored_classes(), portable)


def ends(name: str, text: bytes, is_last: bool = True) -> list[int]:
    own, portable = (word_ends(splitter(name, flag), text, is_last).cast("I").tolist() for flag in (False, True))
    assert own == portable, f"{name}: the paths differ on {text!r}"
    return own


def play(chance: Random, folder: Path) -> str:
    regex, name = chance.choice(list(TIKTOKEN_SPELLINGS.items()))
    kinds = [
        chance.sample(PLAIN, chance.randint(1, 8)) * 3 + chance.sample(cases.AWKWARD, size % 5) for size in range(40)
    ]
    texts = ["".join(chance.choices(kind, k=chance.randint(1, 150))).encode() for kind in kinds]
    words = [[text[start:end] for start, end in pairwise([0, *ends(name, text)])] for text in texts]
    # With a token for each pair of bytes in the texts, a word that we did not find cannot pass for words that we did.
    pairs = map(bytes, product(sorted(set(b"".join(texts))), repeat=2))
    ranks = {token: rank for rank, token in enumerate(dict.fromkeys(chain(BYTES, pairs, *words)))}
    encoding = tiktoken.Encoding("splits", pat_str=regex, mergeable_ranks=ranks, special_tokens={})
    for text, ours in zip(texts, words, strict=True):
        assert encoding.encode_ordinary(text.decode()) == [ranks[word] for word in ours], f"{name}: {ours}"
        for whole in text, cases.damaged(chance, text):
            first = ends(name, whole[: chance.randint(0, len(whole))], is_last=False)
            done = first[-1] if first else 0
            assert first + [done + end for end in ends(name, whole[done:])] == ends(name, whole), f"{name}: {whole!r}"
    return "agreed"
