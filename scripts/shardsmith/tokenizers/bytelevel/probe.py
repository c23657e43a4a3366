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

from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET

GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
MARKERS = "!a1"  # one of each class, in the order of their numbers
SPACE = len(MARKERS)


def probe_classes() -> bytes:
    """A byte per code point. Surrogates count as other."""
    merges = [(marker, lead) for marker in MARKERS for lead in ALPHABET[0xC2:0xF5]]
    vocab = {token: id for id, token in enumerate([*ALPHABET, *map("".join, merges)])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, merges, byte_level=True))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Split(tokenizers.Regex(GPT2_PATTERN))
    compiled = tokenizer.compile()

    classes = np.zeros(0x110000, np.uint8)
    for number, members in enumerate([bytes.isalpha, bytes.isdigit, bytes.isspace], 1):
        classes[[point for point in range(0x80) if members(bytes([point]))]] = number
    for points in np.array_split(np.r_[0x80:0xD800, 0xE000:0x110000], 64):
        text = np.empty((len(points), len(MARKERS), 2), "<u4")
        text[:, :, 0], text[:, :, 1] = list(map(ord, MARKERS)), points[:, None]
        ids = np.from_dlpack(compiled.encode(text.tobytes().decode("utf-32-le")).ids_dlpack)
        joined = ids[(ids < 0x80) | (ids > 0xFF)].reshape(-1, len(MARKERS)) > 0xFF
        classes[points] = np.where(joined.any(axis=1), joined.argmax(axis=1), SPACE)
    return classes.tobytes()


def main() -> None:
    runs = " ".join(f"{'OLNS'[number]}{len(list(run))}" for number, run in itertools.groupby(probe_classes()))
    Path(__file__).with_name("known_classes.py").write_text(
        '"""Runs of Other, Letter, Number and Space from U+0000 on, stored to spare each job the probe.\n\n'
        'Written by `python -m shardsmith.tokenizers.bytelevel.probe`.\n"""\n\n'
        f'VERSION = "{tokenizers.__version__}"\nRUNS = """\n{textwrap.fill(runs, 120)}\n"""\n'
    )


if __name__ == "__main__":
    main()
