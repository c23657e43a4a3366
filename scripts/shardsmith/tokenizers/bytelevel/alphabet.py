"""How a byte-level tokenizer.json spells bytes: each as one printable character."""

import codecs
from itertools import accumulate, pairwise

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_MOVED = [byte for byte in range(256) if byte not in _PRINTABLE]

ALPHABET = "".join(chr(256 + _MOVED.index(byte) if byte in _MOVED else byte) for byte in range(256))
"""The character of each byte."""


def spell(token: bytes) -> str:
    return token.decode("latin-1").translate(ALPHABET)


def spell_all(tokens: list[bytes]) -> list[str]:
    text = codecs.charmap_decode(b"".join(tokens), "strict", ALPHABET)[0]
    return [text[start:end] for start, end in pairwise(accumulate(map(len, tokens), initial=0))]


def unspell(tokens: list[str]) -> list[bytes]:
    """The bytes of tokens that are spelt in the alphabet."""
    joined = "".join(tokens).translate({ord(character): byte for byte, character in enumerate(ALPHABET)})
    text = joined.encode("latin-1")
    return [text[start:end] for start, end in pairwise(accumulate(map(len, tokens), initial=0))]
