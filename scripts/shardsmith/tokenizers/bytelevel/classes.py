"""The class of every character, as the regex engine of a tokenizer's own library sees it."""

import re
from functools import cache

from shardsmith.tokenizers.bytelevel import known_classes

OTHER, LOWER, NUMBER, SPACE, UPPER, CASELESS, MARK, SYMBOL = range(8)
"""UPPER includes title case, CASELESS is every other letter, and SYMBOL includes punctuation."""
LETTERS = "OLNSUCMP"
"""How `known_classes` writes each class."""
CJK = 8
"""Added to the class of the characters that DeepSeek's second split sets apart."""

SAME_SPLITS = ("0.22.", "0.23.", "1.0.")
"""The series of the `tokenizers` library whose split patterns see the stored classes."""


def _stored_letters() -> bytes:
    return b"".join(run[0].encode() * int(run[1:]) for run in known_classes.RUNS.split())


@cache
def stored_classes() -> bytes:
    """A byte per code point, by Unicode 16."""
    return _stored_letters().translate(bytes.maketrans(LETTERS.encode() + b"D", bytes([*range(8), OTHER])))


@cache
def character_classes(lone_digits: bool = False) -> bytes:
    """A byte per code point, for the installed `tokenizers` library.

    The Digits pre-tokeniser, which makes `lone_digits`, may know more numbers than the split patterns do. Which ones
    depends on the compiler that built the library, so it is asked about the stored candidates.
    """
    from shardsmith.tokenizers import library
    from shardsmith.tokenizers.bytelevel import probe

    is_stored = library.VERSION.startswith(SAME_SPLITS)
    classes = bytearray(stored_classes() if is_stored else probe.probe_classes(lone_digits))
    if is_stored and lone_digits:
        for point in probe.digits_among([match.start() for match in re.finditer(b"D", _stored_letters())]):
            classes[point] = NUMBER
    for point in probe.symbols_among_kana():
        classes[point] = SYMBOL
    return bytes(classes)


def classes_for(split: str, classes: bytes) -> bytes:
    """The table that the splitter reads. Classes that the split does not tell apart are made one."""
    if split in ("o200k", "tekken"):
        same = {SYMBOL: OTHER}
    elif split == "deepseek3":
        same = {UPPER: LOWER, CASELESS: LOWER, MARK: LOWER}
    else:
        same = {UPPER: LOWER, CASELESS: LOWER, MARK: LOWER if split == "qwen3.5" else OTHER, SYMBOL: OTHER}
    table = bytearray(classes.translate(bytes(same.get(kind % 8, kind % 8) for kind in range(256))))
    if split == "deepseek3":
        for stretch in slice(0x3040, 0x3100), slice(0x4E00, 0x9FA6):
            table[stretch] = table[stretch].translate(bytes(kind | CJK for kind in range(256)))
    return bytes(table)
