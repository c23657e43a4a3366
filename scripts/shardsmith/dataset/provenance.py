"""inputs.jsonl, which lists the files that a data set was made from."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

NAME = "inputs.jsonl"
_IN_MANIFEST = 100


class InputFiles(NamedTuple):
    """The files of one source that go to one split."""

    source: str
    split: str
    files: Sequence[tuple[str, int, int | str]]
    """Each file's path, size and version: nanoseconds for a local file, the ETag or hash of a remote one."""


def write_inputs(inputs: Iterable[InputFiles], target: Path) -> dict[str, Any]:
    """Write a line per file to `target`, and return the manifest's `inputs`."""
    sizes, first = {}, list[dict[str, Any]]()
    with target.open("w", encoding="ascii") as listing:
        for line in _lines(inputs):
            listing.write(json.dumps(line) + "\n")
            sizes[line["source"], line["path"]] = line["bytes"]  # An archive has a line for each of its splits.
            if len(first) < _IN_MANIFEST:
                first.append(line)
    return {"file": NAME, "files": len(sizes), "bytes": sum(sizes.values()), "first": first}


def _lines(inputs: Iterable[InputFiles]) -> Iterator[dict[str, Any]]:
    for source, split, files in inputs:
        for path, size, version in files:
            text = version if isinstance(version, str) else _iso_time(version)
            yield {"source": source, "split": split, "path": path, "bytes": size, "version": text}


def _iso_time(nanoseconds: int) -> str:
    seconds, fraction = divmod(nanoseconds, 10**9)
    return f"{datetime.fromtimestamp(seconds, UTC).isoformat()[:19]}.{fraction:09d}Z"
