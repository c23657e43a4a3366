"""Asks the `tokenizers` library for its character classes. Run as a module, it rewrites `known_classes.py`.

The library splits by the common patterns with tables of its own, which need not be those of its
regex engine or of Python. So the question goes through GPT-2's pattern itself: does a character
stay in one word with a `!`, with an `a` or with a `1` before it?
"""

import itertools
import textwrap
from pathlib import Path

import numpy as np
import tokenizers
from numpy.typing import NDArray
from tokenizers.pre_tokenizers import Digits, PreTokenizer, Split

from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET
from shardsmith.tokenizers.bytelevel.patterns import GPT2

MARKERS = "!a1"  # one of each class, in the order of their numbers
SPACE = len(MARKERS)
POINTS = np.r_[0x80:0xD800, 0xE000:0x110000]


def probe_classes(lone_digits: bool) -> bytes:
    """A byte per code point. Surrogates count as other."""
    split = Split(tokenizers.Regex(GPT2))
    joined = _joined(split)
    classes = np.zeros(0x110000, np.uint8)
    classes[POINTS] = np.where(joined.any(axis=1), joined.argmax(axis=1), SPACE)
    if lone_digits:
        classes[POINTS[~_joined(Digits(individual_digits=True)).any(axis=1)]] = MARKERS.index("1")
    for number, is_member in enumerate([bytes.isalpha, bytes.isdigit, bytes.isspace], 1):
        classes[[point for point in range(0x80) if is_member(bytes([point]))]] = number
    return classes.tobytes()


def _joined(pre_tokenizer: PreTokenizer) -> NDArray[np.bool_]:
    """For each of POINTS and each marker, whether the two stay in one word. A merge shows it."""
    merges = [(marker, lead) for marker in MARKERS for lead in ALPHABET[0xC2:0xF5]]
    vocab = {token: id for id, token in enumerate([*ALPHABET, *map("".join, merges)])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, merges, byte_level=True))
    tokenizer.pre_tokenizer = pre_tokenizer
    compiled, joined = tokenizer.compile(), []
    for points in np.array_split(POINTS, 64):
        text = np.empty((len(points), len(MARKERS), 2), "<u4")
        text[:, :, 0], text[:, :, 1] = list(map(ord, MARKERS)), points[:, None]
        ids = np.from_dlpack(compiled.encode(text.tobytes().decode("utf-32-le")).ids_dlpack)
        joined.append(ids[(ids < 0x80) | (ids > 0xFF)].reshape(-1, len(MARKERS)) > 0xFF)
    return np.concatenate(joined)


def main() -> None:
    pairs = zip(probe_classes(lone_digits=False), probe_classes(lone_digits=True), strict=True)
    names = {(0, 0): "O", (1, 1): "L", (2, 2): "N", (3, 3): "S", (0, 2): "D"}
    runs = " ".join(f"{names[pair]}{len(list(run))}" for pair, run in itertools.groupby(pairs))
    Path(__file__).with_name("known_classes.py").write_text(
        '"""Runs of Other, Letter, Number and Space from U+0000 on, stored to spare each job the probe.\n\n'
        "D is a number to the Digits pre-tokeniser alone. "
        'Written by `python -m shardsmith.tokenizers.bytelevel.probe`.\n"""\n\n'
        f'VERSION = "{tokenizers.__version__}"\nRUNS = """\n{textwrap.fill(runs, 120)}\n"""\n'
    )


if __name__ == "__main__":
    main()
