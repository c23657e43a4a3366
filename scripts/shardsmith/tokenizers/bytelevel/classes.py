"""The class of every character, as the installed `tokenizers` library sees it."""

from functools import cache

import tokenizers

from shardsmith.tokenizers.bytelevel import known_classes


@cache
def character_classes(lone_digits: bool = False) -> bytes:
    """A byte per code point: 0 for other, 1 for a letter, 2 for a number, 3 for white space.

    The Digits pre-tokeniser, which makes `lone_digits`, knows more numbers than the split patterns do.
    """
    if tokenizers.__version__ != known_classes.VERSION:
        from shardsmith.tokenizers.bytelevel.probe import probe_classes

        return probe_classes(lone_digits)
    numbers = {"O": b"\0", "L": b"\1", "N": b"\2", "S": b"\3", "D": b"\2" if lone_digits else b"\0"}
    return b"".join(numbers[run[0]] * int(run[1:]) for run in known_classes.RUNS.split())
