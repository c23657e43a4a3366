"""Names of shards that Hugging Face's `datasets`, Arrow and Spark do not skip."""

import re

_SPLIT_WORD = re.compile(
    r"(?<![^-._ 0-9])(?:train|training|validation|valid|dev|val|test|testing|eval|evaluation)(?![^-._ 0-9])"
)
"""Once a file's name has one of these words, `datasets` sorts the folder's files into splits and skips the others."""


def safe_stem(stem: str) -> str:
    """`train` becomes `trainset`. A leading underscore, for which Arrow and Spark skip a file, gets a prefix."""
    return "part" * stem.startswith("_") + _SPLIT_WORD.sub(r"\g<0>set", stem)
