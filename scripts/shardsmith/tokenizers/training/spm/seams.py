"""Where text is cut into words: between two characters that the library would never put in one piece.

The library applies its rules again within each word, so a seam that is missed here only costs time.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from shardsmith.tokenizers.training.spm.options import Options

STAND_INS = {"\t": "\ufdd0", "\n": "\ufdd1", "\r": "\ufdd2"}
"""The library's inputs are lines of tab-separated fields, so it sees these noncharacters instead."""
BARRED = "\0\x1f\u2585" + "".join(STAND_INS.values())
"""In no piece. The library gives the first three a meaning of its own."""
LONGEST_WORD = 2048
"""Longer stretches are cut every so many bytes, at the next character."""

SCRIPTS = {
    "common": "\x01-@ [-` {-\xa9 \xab-\xb9 \xbb-\xbf \u2010-\u205e \u2190-\u27ff \u3000-\u3004 \u3008-\u3020 "
    "\uff01-\uff20 \u060c-\u060c \u0964-\u0965",
    "latin": "A-Z a-z \xc0-\xd6 \xd8-\xf6 \xf8-\u02b8 \u1e00-\u1eff",
    "greek": "\u0391-\u03a1 \u03a3-\u03e1",
    "cyrillic": "\u0400-\u0484 \u0487-\u052f",
    "hebrew": "\u05d0-\u05ea",
    "arabic": "\u0620-\u063f \u0641-\u064a \u0671-\u06dc",
    "devanagari": "\u0900-\u0950 \u0955-\u0963",
    "thai": "\u0e01-\u0e3a \u0e40-\u0e5b",
    "hangul": "\uac00-\ud7a3",
    "han and kana": "\u3041-\u3096 \u30a1-\u30fa \u30fc-\u30ff \u4e00-\u9fd5",
}
KINDS = 16


class Kind(IntEnum):
    OTHER = 0  # of a script that is not listed, or a mark that takes its neighbour's
    SPACE = 1
    LAYOUT = 2
    BARRED = 3
    DIGIT = 4
    COMMON = 5  # the other scripts follow


def kinds() -> NDArray[np.uint8]:
    """By code point."""
    table = np.zeros(0x110000, np.uint8)
    for kind, spans in enumerate(SCRIPTS.values(), Kind.COMMON):
        for first, _, last in map(tuple, spans.split(" ")):
            table[ord(first) : ord(last) + 1] = kind
    digits = "0123456789０１２３４５６７８９"
    for kind, characters in enumerate([" \u2581", "".join(STAND_INS), BARRED, digits], Kind.SPACE):
        table[list(map(ord, characters))] = kind
    return table


def seams(options: Options) -> NDArray[np.uint8]:
    """1 to cut, by the kinds of the characters before and after."""
    cut = np.zeros((KINDS, KINDS), np.uint8)
    if options["split_by_unicode_script"]:
        cut[Kind.COMMON :, Kind.COMMON :] = 1 - np.eye(KINDS - Kind.COMMON)
        if options["split_by_number"]:
            cut[Kind.DIGIT, Kind.COMMON + 1 :] = cut[Kind.COMMON + 1 :, Kind.DIGIT] = 1
    if options["split_by_whitespace"]:
        side = cut if options["treat_whitespace_as_suffix"] else cut.T
        side[Kind.SPACE] = 1
        cut[Kind.SPACE, Kind.SPACE] = not options["allow_whitespace_only_pieces"]
    for kind in [Kind.LAYOUT, Kind.BARRED] + [Kind.DIGIT] * options["split_digits"]:
        cut[kind] = cut[:, kind] = 1
    cut[Kind.LAYOUT, Kind.LAYOUT] = 0
    return cut
