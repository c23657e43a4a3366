"""The class of every character, as the installed `tokenizers` library sees it."""

from functools import cache

import tokenizers

from shardsmith.tokenizers.bytelevel import known_classes


@cache
def character_classes() -> bytes:
    """A byte per code point: 0 for other, 1 for a letter, 2 for a number, 3 for white space."""
    if tokenizers.__version__ != known_classes.VERSION:
        from shardsmith.tokenizers.bytelevel.probe import probe_classes

        return probe_classes()
    return b"".join(bytes(["OLNS".index(run[0])]) * int(run[1:]) for run in known_classes.RUNS.split())
