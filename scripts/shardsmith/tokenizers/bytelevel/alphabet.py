"""How a byte-level tokenizer.json spells bytes: each as one printable character."""

_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_MOVED = [byte for byte in range(256) if byte not in _PRINTABLE]

ALPHABET = "".join(chr(256 + _MOVED.index(byte) if byte in _MOVED else byte) for byte in range(256))
"""The character of each byte."""


def spell(token: bytes) -> str:
    return token.decode("latin-1").translate(ALPHABET)
