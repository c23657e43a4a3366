"""Awkward texts, and damage."""

from collections.abc import Sequence
from random import Random

import numpy as np
from hf_cases import FRAGMENTS

from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Encoder

AWKWARD = [*FRAGMENTS, *"▁▁\ufeff\u200bﬁ㍿\ufdfa¨ｶﾞ\u1112\u1161\U0010ffff", "e\u0301", "<unk>", "</s>", "<0x41>"]
EDGES = [15, 16, 48, 64, 72, 128, 256, 2048]
"""Sizes at which the compiled code changes its ways."""
CHUNKS = [1 << 13, 1 << 14]
NUMBERS = [b"\0", b"\xff", b"\x80", b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff", b"\0\0\0\0", b"\xed\xa0\x80", b"\xf0\x9f"]


def text(chance: Random, words: Sequence[str]) -> str:
    def fragment() -> str:
        if (draw := chance.random()) < 0.04:
            return chr(chance.choice([chance.randrange(0xD800), chance.randrange(0xE000, 0x110000)]))
        found = chance.choice(words if draw < 0.6 and words else AWKWARD)
        if chance.random() < 0.02:
            size = chance.choice(CHUNKS if chance.random() < 0.05 else EDGES) + chance.randint(-3, 3)
            return found * (size // max(1, len(found.encode())))
        return found

    return "".join(fragment() for _ in range(chance.choice([0, 1, 2, 5, 20, 60])))


def damaged(chance: Random, data: bytes, words: Sequence[bytes] = NUMBERS) -> bytes:
    out = bytearray(data)
    for _ in range(chance.choice([1, 1, 1, 2, 3, 8])):
        at, size = chance.randint(0, len(out)), chance.choice([1, 1, 2, 4, 30])
        match chance.randrange(12):
            case 0:
                del out[at:]
            case 1:
                del out[at : at + size]
            case 2:
                source = chance.randint(0, len(out))
                out[at:at] = out[source : source + size] * chance.choice([1, 2, 100])
            case 3 | 4:
                out[at:at] = chance.choice(words)
            case 5 | 6:
                word = chance.choice(words)
                out[at : at + len(word)] = word
            case 7:
                out[at : at + size] = chance.randbytes(size)
            case _:
                out[at : at + 1] = bytes(byte ^ 1 << chance.randrange(8) for byte in out[at : at + 1])
    return bytes(out)


def exact(rows: Sequence[bytes]) -> Ragged:
    """In memory of its own, so that the sanitizer sees a step past either end."""
    return Ragged.from_rows([np.frombuffer(row, np.uint8) for row in rows], np.dtype(np.uint8))


def compare(ours: Encoder, library: Encoder, texts: Sequence[str]) -> None:
    for block in [*([one] for one in texts), texts]:
        rows = exact([one.encode() for one in block])
        expected, found = library.encode(rows), ours.encode(rows)
        for row, one in enumerate(block):
            assert np.array_equal(found[row], expected[row]), f"{one!r:.300}: {found[row]}, not {expected[row]}"
