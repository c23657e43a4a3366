"""Guesses what a document is in plain text."""

import re
from statistics import median

from shardsmith.sources.listing.discover import Found

SEPARATORS = ("<|endoftext|>", "<|end_of_text|>", "<|eod|>", "</s>", "<eos>", "<EOS>", "<eod>", "<EOD>")
_BREAK = re.compile(r"\S[ \t]*\n\s*\n(?=\s*\S)")


def separator(starts: list[str]) -> str | None:
    """Return a separator that most files have. Any but `<|name|>` must end a line: `</s>` is also HTML."""
    for mark in SEPARATORS:
        sought = mark if mark.startswith("<|") else f"{mark}\n"
        if 2 * sum(sought in start for start in starts) > len(starts):
            return mark
    return None


def layout(files: list[Found], starts: list[str]) -> str:
    """Return a value for the config key `documents`."""
    count, usual = sum(file.split == "train" for file in files), median(file.size for file in files)
    if (count >= 8 and usual < 1 << 20) or (count >= 2 and usual < 16 << 10):
        return "file"
    lines = [line for start in starts for line in start.split("\n") if line.strip()]
    if 200 * sum(len(_BREAK.findall(start)) for start in starts) > len(lines):
        return "paragraph"
    return "file" if _is_wrapped(lines) else "line"


def _is_wrapped(lines: list[str]) -> bool:
    """Return whether the text is hard-wrapped: most lines are full and end within a sentence."""
    width = max(map(len, lines), default=0)
    return 50 <= width <= 120 and 2 * sum(len(line) > width - 15 and line[-1].isalpha() for line in lines) > len(lines)
