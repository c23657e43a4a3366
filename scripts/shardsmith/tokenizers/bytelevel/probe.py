"""Asks the `tokenizers` library for its character classes. Run as a module, it rewrites `known_classes.py`.

The library splits by the common patterns with tables of its own, which need not be those of its
regex engine or of Python. So the question goes through GPT-2's pattern itself: does a character
stay in one word with a `!`, with an `a` or with a `1` before it?
"""

import itertools
import json
import textwrap
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shardsmith.tokenizers import library
from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET

MARKERS = "!a1"  # one of each class, in the order of their numbers
SPACE = len(MARKERS)
POINTS = np.r_[0x80:0xD800, 0xE000:0x110000]
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
DIGITS = {"type": "Sequence", "pretokenizers": [{"type": "Digits", "individual_digits": True}, BYTE_LEVEL]}


def probe_classes(lone_digits: bool) -> bytes:
    """A byte per code point. Surrogates count as other."""
    joined = _joined(BYTE_LEVEL | {"use_regex": True}, POINTS)
    classes = np.zeros(0x110000, np.uint8)
    classes[POINTS] = np.where(joined.any(axis=1), joined.argmax(axis=1), SPACE)
    if lone_digits:
        classes[digits_among(POINTS)] = MARKERS.index("1")
    for number, is_member in enumerate([bytes.isalpha, bytes.isdigit, bytes.isspace], 1):
        classes[[point for point in range(0x80) if is_member(bytes([point]))]] = number
    return classes.tobytes()


def digits_among(points: ArrayLike) -> NDArray[np.int64]:
    """Those of the code points beyond ASCII that the Digits pre-tokeniser sets apart."""
    candidates = np.asarray(points, np.int64)
    return candidates[~_joined(DIGITS, candidates).any(axis=1)]


def _joined(pre_tokenizer: library.Fields, candidates: NDArray[np.int64]) -> NDArray[np.bool_]:
    """For each candidate and each marker, whether the two stay in one word. A merge shows it."""
    merges = [(marker, lead) for marker in MARKERS for lead in ALPHABET[0xC2:0xF5]]
    vocab = {token: id for id, token in enumerate([*ALPHABET, *map("".join, merges)])}
    model = {"type": "BPE", "vocab": vocab, "merges": merges}
    tokenizer = library.load(json.dumps({"version": "1.0", "pre_tokenizer": pre_tokenizer, "model": model}))
    joined = []
    for points in np.array_split(candidates, len(candidates) // 20_000 + 1):
        text = np.empty((len(points), len(MARKERS), 2), "<u4")
        text[:, :, 0], text[:, :, 1] = list(map(ord, MARKERS)), points[:, None]
        (ids,) = tokenizer.encode([text.tobytes().decode("utf-32-le")])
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
        f'RUNS = """\n{textwrap.fill(runs, 120)}\n"""\n'
    )


if __name__ == "__main__":
    main()
