"""The class of every character, as the installed `tokenizers` library sees it."""

import re
from functools import cache

from shardsmith.tokenizers import library
from shardsmith.tokenizers.bytelevel import known_classes, probe

SAME_SPLITS = ("0.22.", "0.23.", "1.0.")
"""The series of the library whose split patterns see the stored classes."""


@cache
def character_classes(lone_digits: bool = False) -> bytes:
    """A byte per code point: 0 for other, 1 for a letter, 2 for a number, 3 for white space.

    The Digits pre-tokeniser, which makes `lone_digits`, may know more numbers than the split patterns do. Which ones
    depends on the compiler that built the library, so it is asked about the stored candidates.
    """
    if not library.VERSION.startswith(SAME_SPLITS):
        return probe.probe_classes(lone_digits)
    classes = bytearray(b"".join(run[0].encode() * int(run[1:]) for run in known_classes.RUNS.split()))
    if lone_digits:
        for point in probe.digits_among([match.start() for match in re.finditer(b"D", classes)]):
            classes[point] = ord("N")
    return bytes(classes.translate(bytes.maketrans(b"OLNSD", b"\0\1\2\3\0")))
