"""Snakemake's lock files, which outlive a killed run."""

import os
from contextlib import suppress
from pathlib import Path

from shardsmith.core.files import WORK


def on_output(output: Path) -> list[Path]:
    """Return the lock files that name a path of ours in `output`."""
    marker, found = b"\n" + os.fsencode(output / WORK) + b"/", []
    for file in Path(".snakemake/locks").glob("*.lock"):
        with suppress(FileNotFoundError):  # a run on another output has just ended
            if marker in b"\n" + file.read_bytes():
                found.append(file)
    return found
