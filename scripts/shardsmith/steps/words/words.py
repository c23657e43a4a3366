"""The words by which texts are compared, for near-duplicates and for overlap with test sets.

Case, accents, punctuation and spacing make no difference. In a script without spaces, each character is a word,
with a weight that says how much of a real word it is. Symbols and accents have a hash of their own, for short texts.
"""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.steps.words._words import WORD_WEIGHT, Splitter, unescaped

_UNSPACED = {
    (0x0E00, 0x0FFF): 3,  # Thai, Lao, Tibetan
    (0x1000, 0x109F): 4,  # Myanmar
    (0x1780, 0x17FF): 3,  # Khmer
    (0x1950, 0x19DF): 3,  # Tai Le, New Tai Lue
    (0x1A20, 0x1AAF): 3,  # Tai Tham
    (0x1B00, 0x1B7F): 4,  # Balinese
    (0x3005, 0x309F): 4,  # hiragana
    (0x30A0, 0x312F): 3,  # katakana, Bopomofo
    (0x31A0, 0x31FF): 3,
    (0x3400, 0xA4CF): 7,  # Han, Yi
    (0xA980, 0xA9FF): 4,  # Javanese
    (0xF900, 0xFAFF): 7,
    (0x1B000, 0x1B16F): 4,
    (0x20000, 0x3FFFF): 7,
}
"""The scripts without spaces, each with the weight of a character, where a whole word has 12."""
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
_VARIATION_SELECTORS = [(0xFE00, 0xFE0F), (0xE0100, 0xE01EF)]
_OPERATORS = frozenset("!#%&()*-/@[\\]_{}")
"""Punctuation to Unicode, but symbols in code and formulas."""
_ZERO_WIDTH_SPACE = "\u200b"


class Words(NamedTuple):
    hashes: NDArray[np.uint64]
    """The hashes of the words of all texts, end to end."""
    offsets: NDArray[np.int64]
    """Where each text's words start, and where the last one's end."""
    weights: NDArray[np.uint8]
    """Of each word: `WORD_WEIGHT`, or less for a character of a script without spaces."""


class Character(NamedTuple):
    kind: str
    """A `letter` goes on with a word, a `word` is one by itself, a `mark` joins either, and a `break` ends them."""
    letters: str = ""
    """What it stands for in a word."""
    symbols: str = ""
    """The symbol that it is, or the accents that it has."""
    weight: int = WORD_WEIGHT


def of_texts(texts: pa.Array) -> Words:
    return Words(*_splitter().split(arrays.content(texts), arrays.offsets(texts)))


def of_unescaped(texts: pa.Array) -> Words:
    """Reads JSON's escapes first, so that a text has the same words in a tool call as it has elsewhere."""
    return Words(*_splitter().split(*unescaped(arrays.content(texts), arrays.offsets(texts))))


def of_text(text: str, escapes: bool = False) -> NDArray[np.uint64]:
    content = np.frombuffer(text.encode(), np.uint8)
    given = content, np.array([0, len(content)], np.int64)
    return _splitter().split(*(unescaped(*given) if escapes else given))[0]


def symbol_hashes(texts: pa.Array, is_wanted: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """For each text, a hash of its symbols and accents and of where they stand. 0 if it has none, or is not wanted."""
    return _splitter().symbol_hashes(arrays.content(texts), arrays.offsets(texts), is_wanted.view(np.uint8))


@cache
def _splitter() -> Splitter:
    return Splitter(describe)


def describe(character: str) -> Character:
    """A character that this Python's Unicode does not have yet is most likely a letter, or else an emoji."""
    category = unicodedata.category(character)
    if category == "Cf" and character != _ZERO_WIDTH_SPACE:
        return Character("ignored")
    is_new_letter = category == "Cn" and not 0x1F000 <= ord(character) <= 0x1FFFF
    if category[0] not in "LMN" and not is_new_letter:
        plain = unicodedata.normalize("NFKC", character)
        return Character(
            "break", symbols=plain if category[0] == "S" or category == "Cn" or plain in _OPERATORS else ""
        )
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    letters = "".join(
        char for char in folded if unicodedata.category(char)[0] in "LMNC" and not _within(char, _ACCENTS)
    )
    accents = "".join(text for text in folded if _within(text, _ACCENTS) and not _within(text, _VARIATION_SELECTORS))
    if not letters:
        return Character("ignored", symbols=accents)
    first = unicodedata.category(letters[0])
    if first[0] == "M":
        return Character("mark", letters, accents)
    weight = next((weight for script, weight in _UNSPACED.items() if _within(letters[0], [script])), None)
    return (
        Character("word", letters, accents, weight)
        if weight and first != "Nd"
        else Character("letter", letters, accents)
    )


def _within(character: str, ranges: list[tuple[int, int]]) -> bool:
    point = ord(character)
    return any(low <= point <= high for low, high in ranges)
