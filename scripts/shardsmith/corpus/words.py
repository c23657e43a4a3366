"""The words by which texts are compared, for near-duplicates and for overlap with test sets.

Case, accents, punctuation and spacing make no difference. In a script without spaces, each character is a word.
"""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.corpus._words import Splitter

_UNSPACED = [
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x19DF),  # Tai Le, New Tai Lue
    (0x1A20, 0x1AAF),  # Tai Tham
    (0x1B00, 0x1B7F),  # Balinese
    (0x3005, 0x312F),  # kana, Bopomofo
    (0x31A0, 0x31FF),
    (0x3400, 0xA4CF),  # Han, Yi
    (0xA980, 0xA9FF),  # Javanese
    (0xF900, 0xFAFF),
    (0x1B000, 0x1B16F),
    (0x20000, 0x3FFFF),
]
_ACCENTS = [
    (0x0300, 0x036F),
    (0x0591, 0x05C7),  # Hebrew points
    (0x064B, 0x065F),  # Arabic vowel signs
    (0x1AB0, 0x1AFF),
    (0x1DC0, 0x1DFF),
    (0x20D0, 0x20FF),
    (0xFE00, 0xFE2F),  # variation selectors too
    (0xE0100, 0xE01EF),
]
"""Other marks, such as the vowels of Devanagari and Thai, are part of a word's spelling."""
_ZERO_WIDTH_SPACE = "\u200b"


class Words(NamedTuple):
    hashes: NDArray[np.uint64]
    """Of the words of all texts, end to end."""
    offsets: NDArray[np.int64]
    """Where each text's words start, and where the last one's end."""


def of_texts(texts: pa.Array) -> Words:
    return Words(*_splitter().split(arrays.content(texts), arrays.offsets(texts)))


def of_text(text: str) -> NDArray[np.uint64]:
    content = np.frombuffer(text.encode(), np.uint8)
    return _splitter().split(content, np.array([0, len(content)], np.int64))[0]


@cache
def _splitter() -> Splitter:
    return Splitter(describe)


def describe(character: str) -> tuple[str, str]:
    """The character's kind, and the letters that it stands for.

    A `letter` goes on with a word, a `word` is one by itself, a `mark` joins either, and a `break` ends them.
    A character that this Python's Unicode does not have yet is most likely a letter, or else an emoji.
    """
    category = unicodedata.category(character)
    if category == "Cf" and character != _ZERO_WIDTH_SPACE:
        return "ignored", ""
    is_new_letter = category == "Cn" and not 0x1F000 <= ord(character) <= 0x1FFFF
    if category[0] not in "LMN" and not is_new_letter:
        return "break", ""
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    letters = "".join(own for own in folded if unicodedata.category(own)[0] in "LMNC" and not _within(own, _ACCENTS))
    if not letters:
        return "ignored", ""
    first = unicodedata.category(letters[0])
    if first[0] == "M":
        return "mark", letters
    return "word" if first != "Nd" and _within(letters[0], _UNSPACED) else "letter", letters


def _within(character: str, ranges: list[tuple[int, int]]) -> bool:
    point = ord(character)
    return any(low <= point <= high for low, high in ranges)
