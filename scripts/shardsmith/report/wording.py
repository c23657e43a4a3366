"""Figures and users' text, spelt for people. Cheap to import."""

import os
import re
from collections.abc import Mapping
from typing import Any

_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str, keep: str = "") -> str:
    """With escapes for control characters, for those that reorder a line, and for a file name's stray bytes."""
    return _ACTIVE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def short(count: float) -> str:
    return _scaled(count, ["", "K", "M", "B", "T"])


def size(count: float) -> str:
    return _scaled(count, [" B", " kB", " MB", " GB", " TB", " PB"])


def _scaled(count: float, units: list[str]) -> str:
    while count >= 999.5 and len(units) > 1:
        count, units = count / 1000, units[1:]
    return f"{count:.3g}{units[0]}"


def share(part: float, whole: float) -> str:
    """What is not nothing never reads as 0%."""
    if not part or not whole:
        return "0%"
    return "<0.01%" if part / whole < 1e-4 else f"{part / whole:.{1 if part / whole >= 0.01 else 2}%}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def nearby(file: str) -> str:
    """Without the working directory, if the file lies within it."""
    return file.removeprefix(os.path.join(os.getcwd(), ""))


def traits(manifest: Mapping[str, Any]) -> list[str]:
    """How the data set was made."""
    found = []
    if tokenizer := manifest.get("tokenizer"):
        found.append(f"{tokenizer['library']} with {tokenizer['vocab_size']:,} ids")
    if config := manifest.get("config"):
        if config["sequence_length"]:
            found.append(f"rows of {config['sequence_length']:,}, packed by {config['packing']}")
        found += ["deduplicated"] * config["dedup"] + ["shuffled"] * (config["shuffle"] is not False)
    return found
