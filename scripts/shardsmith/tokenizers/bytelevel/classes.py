"""The class of every character, as the regex engine of a tokenizer's own library sees it."""

from functools import cache

from shardsmith.tokenizers.bytelevel import known_classes

OTHER, LOWER, NUMBER, SPACE, UPPER, CASELESS, MARK, SYMBOL = range(8)
"""UPPER includes title case, CASELESS is every other letter, and SYMBOL includes punctuation."""
LETTERS = "OLNSUCMP"
"""How `known_classes` writes each class."""
CJK = 8
"""Added to the class of the characters that DeepSeek's second split sets apart."""

SAME_SPLITS = ("0.22.", "0.23.", "1.0.")
"""The series of the `tokenizers` library whose split patterns see the stored classes.

After a new release, run `python -m shardsmith.tokenizers.bytelevel.probe`, name here the series that share its result,
and run `pytest tests/huggingface`.
"""


def stored_letters() -> bytes:
    return b"".join(run[0].encode() * int(run[1:]) for run in known_classes.RUNS.split())


@cache
def stored_classes() -> bytes:
    """A byte per code point, by Unicode 16."""
    return stored_letters().translate(bytes.maketrans(LETTERS.encode() + b"D", bytes([*range(8), OTHER])))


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
