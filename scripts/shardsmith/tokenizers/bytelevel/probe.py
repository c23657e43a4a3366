"""Asks the `tokenizers` library for its character classes. Run as a module, it rewrites `known_classes.py`.

The library splits by the common patterns with tables of its own, which need not be those of its
regex engine or of Python. So the questions go through those patterns themselves: does a character
stay in one word with a `!`, with an `a` or with a `1` beside it?

After an upgrade of the library, run this module, name the versions that share its answer in `classes.SAME_SPLITS`,
and run tests/huggingface.
"""

import itertools
import json
import re
import string
import textwrap
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shardsmith.tokenizers import library
from shardsmith.tokenizers.bytelevel import classes as stored
from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET, spell
from shardsmith.tokenizers.bytelevel.classes import CASELESS, LETTERS, LOWER, MARK, NUMBER, OTHER, SPACE, SYMBOL, UPPER
from shardsmith.tokenizers.bytelevel.patterns import DEEPSEEK3, O200K

POINTS = np.r_[0x80:0xD800, 0xE000:0x110000]
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
DIGITS = {"type": "Sequence", "pretokenizers": [{"type": "Digits", "individual_digits": True}, BYTE_LEVEL]}
ASCII = {
    LOWER: string.ascii_lowercase,
    UPPER: string.ascii_uppercase,
    NUMBER: string.digits,
    SPACE: string.whitespace,
    SYMBOL: string.punctuation,
}


@cache
def character_classes(lone_digits: bool = False) -> bytes:
    """A byte per code point, for the installed `tokenizers` library.

    The Digits pre-tokeniser, which makes `lone_digits`, may know more numbers than the split patterns do. Which ones
    depends on the compiler that built the library, so it is asked about the stored candidates.
    """
    is_stored = library.VERSION.startswith(stored.SAME_SPLITS)
    classes = bytearray(stored.stored_classes() if is_stored else probe_classes(lone_digits))
    if is_stored and lone_digits:
        for point in digits_among([match.start() for match in re.finditer(b"D", stored.stored_letters())]):
            classes[point] = NUMBER
    for point in symbols_among_kana():
        classes[point] = SYMBOL
    return bytes(classes)


def probe_classes(lone_digits: bool) -> bytes:
    """A byte per code point. Surrogates count as other."""
    gpt2, o200k = BYTE_LEVEL | {"use_regex": True}, _split_by(O200K)
    classes = np.full(0x110000, OTHER, np.uint8)
    is_other = _joined(gpt2, "!_", POINTS)
    others, rest = POINTS[is_other], POINTS[~is_other]
    classes[rest] = np.select([_joined(gpt2, "a_", rest), _joined(gpt2, "1_", rest)], [LOWER, NUMBER], SPACE)
    letters = np.flatnonzero(classes == LOWER)
    cases = [~_joined(o200k, "a_", letters), _joined(o200k, "\n_Aa", letters)]
    classes[letters] = np.select(cases, [UPPER, CASELESS], LOWER)
    classes[others[_joined(o200k, "a_", others)]] = MARK
    classes[others[_joined(_split_by(DEEPSEEK3[2]), "\n!_", others)]] = SYMBOL
    if lone_digits:
        classes[digits_among(POINTS)] = NUMBER
    for kind, characters in ASCII.items():
        classes[list(characters.encode())] = kind
    return classes.tobytes()


def digits_among(points: ArrayLike) -> NDArray[np.int64]:
    """Those of the code points beyond ASCII that the Digits pre-tokeniser sets apart."""
    candidates = np.asarray(points, np.int64)
    return candidates[~_joined(DIGITS, "a_", candidates)]


def symbols_among_kana() -> list[int]:
    """The unassigned code points among the kana that DeepSeek's splits take for punctuation, as version 1.0 does."""
    words = {point: f"\u30fb{point:c}" for point in (0x3040, 0x3097, 0x3098)}
    vocab = {token: id for id, token in enumerate([*ALPHABET, *(spell(word.encode()) for word in words.values())])}
    model = {"type": "BPE", "vocab": vocab, "merges": [], "ignore_merges": True}
    encodings = _load(_split_by(*DEEPSEEK3), model).encode(list(words.values()))
    return [point for point, ids in zip(words, encodings, strict=True) if len(ids) == 1]


def _load(pre_tokenizer: library.Fields, model: library.Fields) -> library.Library:
    return library.load(json.dumps({"version": "1.0", "pre_tokenizer": pre_tokenizer, "model": model}))


def _split_by(*regexes: str) -> library.Fields:
    splits = [
        {"type": "Split", "pattern": {"Regex": text}, "behavior": "Isolated", "invert": False} for text in regexes
    ]
    return {"type": "Sequence", "pretokenizers": [*splits, BYTE_LEVEL]}


def _joined(pre_tokenizer: library.Fields, template: str, candidates: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each candidate, put in the place of `_`, stays in one word with its neighbour. A merge shows it.

    The neighbour is the character after `_` if there is one, and otherwise the one before.
    """
    before, after = template.split("_")
    if after:
        marker, merges = after[0], [(last, after[0]) for last in ALPHABET[0x80:0xC0]]
    else:
        marker, merges = before[-1], [(before[-1], lead) for lead in ALPHABET[0xC2:0xF5]]
    vocab = {token: id for id, token in enumerate([*ALPHABET, *map("".join, merges)])}
    tokenizer = _load(pre_tokenizer, {"type": "BPE", "vocab": vocab, "merges": merges})
    joined = []
    for points in np.array_split(candidates, len(candidates) // 20_000 + 1):
        text = np.tile(np.array(list(map(ord, template)), "<u4"), (len(points), 1))
        text[:, len(before)] = points
        (ids,) = tokenizer.encode([text.tobytes().decode("utf-32-le")])
        joined.append(ids[(ids == ord(marker)) | (ids > 0xFF)] > 0xFF)
    return np.concatenate(joined)


def main() -> None:
    pairs = zip(probe_classes(lone_digits=False), probe_classes(lone_digits=True), strict=True)
    names = {(kind, kind): letter for kind, letter in enumerate(LETTERS)} | {(OTHER, NUMBER): "D"}
    runs = " ".join(f"{names[pair]}{len(list(run))}" for pair, run in itertools.groupby(pairs))
    Path(__file__).with_name("known_classes.py").write_text(
        '"""Runs of the classes in `classes.LETTERS` from U+0000 on, stored to spare each job the probe.\n\n'
        "D is a number to the Digits pre-tokeniser alone. "
        'Written by `python -m shardsmith.tokenizers.bytelevel.probe`.\n"""\n\n'
        f'RUNS = """\n{textwrap.fill(runs, 120)}\n"""\n'
    )


if __name__ == "__main__":
    main()
