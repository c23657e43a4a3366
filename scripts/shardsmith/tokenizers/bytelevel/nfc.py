"""Which characters NFC is sure to leave alone, whatever the library's version of Unicode.

This is Unicode's quick check, kept to the characters that Python knows: the standard promises
that their normalisation never changes. Any other text is left to the library.
"""

import unicodedata
from functools import cache

DOUBTFUL = 255


@cache
def _joiners() -> frozenset[int]:
    """The characters that can compose with an earlier one."""
    parts = map(str.split, filter(None, map(unicodedata.decomposition, map(chr, range(0x20000)))))
    seconds = [int(pair[1], 16) for pair in parts if len(pair) == 2 and not pair[0].startswith("<")]
    return frozenset([*seconds, *range(0x1161, 0x1176), *range(0x11A8, 0x11C3)])  # Hangul composes by rule


def combining_class(point: int) -> int:
    """DOUBTFUL if NFC may change the character. A text without such is stable if its marks are in order."""
    character = chr(point)
    if (
        unicodedata.category(character) == "Cn"
        or not unicodedata.is_normalized("NFC", character)
        or ord(unicodedata.normalize("NFD", character)[0]) in _joiners()
    ):
        return DOUBTFUL
    return unicodedata.combining(character)


def is_stable(text: str) -> bool:
    return text.isascii() or (
        DOUBTFUL not in map(combining_class, map(ord, text)) and unicodedata.is_normalized("NFC", text)
    )
