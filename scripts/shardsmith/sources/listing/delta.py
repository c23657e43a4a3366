"""A Delta table, whose log is no data, and says which of its Parquet files are from earlier versions."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from shardsmith.core.errors import InputError
from shardsmith.sources.listing.discover import Found
from shardsmith.sources.streams import opened

_IN_LOG = re.compile(r"((?:.*?/)??)_delta_log/(.*)", re.DOTALL)
_ENTRY = re.compile(r"([0-9]+)\.(?:json|(checkpoint)(?:\.[0-9]+\.[0-9]+)?\.parquet)")
_CURE = "Write the table out as plain Parquet"


def current(files: list[Found]) -> list[Found]:
    """The files without any table's log, and without those that its latest version does not have."""
    logs: dict[str, dict[str, Found]] = defaultdict(dict)
    data = []
    for file in files:
        if match := _IN_LOG.fullmatch(file.name):
            logs[match[1]][match[2]] = file
        else:
            data.append(file)
    names = {file.name for file in data}
    for table, log in logs.items():
        if live := _replayed(log):
            if absent := next((path for path, is_live in live.items() if is_live and table + path not in names), None):
                folder = next(iter(log.values())).path.rpartition("_delta_log/")[0] + "_delta_log"
                problem = f"lists {absent}, which is not in the table's folder"
                raise InputError(folder, problem, "Copy the whole table, or write it out as plain Parquet")
            data = [
                file
                for file in data
                if not (file.name.startswith(table) and file.name.endswith(".parquet"))
                or live.get(file.name.removeprefix(table))
            ]
    return data


def _replayed(log: dict[str, Found]) -> dict[str, bool]:
    """Whether each file that the log names is in the table, from the latest checkpoint on."""
    entries = sorted(
        (int(match[1]), bool(match[2]), file) for name, file in log.items() if (match := _ENTRY.fullmatch(name))
    )
    start = max((version for version, is_checkpoint, _ in entries if is_checkpoint), default=-1)
    if start < 0 and entries and entries[0][0] > 1:
        raise InputError(entries[0][2].path, "is the first entry of a Delta log whose start cannot be read", _CURE)
    added: dict[str, dict[str, Any] | None] = {}
    for version, is_checkpoint, file in entries:
        if version > start or (version == start and is_checkpoint):
            try:
                actions = list(_actions(file, is_checkpoint))
                if not is_checkpoint:  # A commit may remove a file and add it again. A checkpoint adds what is left.
                    added |= {unquote(own["remove"]["path"]): None for own in actions if own.get("remove")}
                added |= {unquote(own["add"]["path"]): own["add"] for own in actions if own.get("add")}
            except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
                raise InputError(file.path, "cannot be read as an entry of a Delta log", _CURE) from None
    if marked := next((path for path, add in added.items() if add and add.get("deletionVector")), None):
        raise InputError(entries[-1][2].path, f"rows of {marked} are deleted by a deletion vector", _CURE)
    return {path: add is not None for path, add in added.items()}


def _actions(file: Found, is_checkpoint: bool) -> Iterator[dict[str, Any]]:
    with opened(file.path) as raw:
        if is_checkpoint:
            import pyarrow.parquet as pq

            yield from pq.ParquetFile(raw).read(["add.path", "add.deletionVector"]).to_pylist()
        else:
            yield from map(json.loads, filter(bytes.strip, raw.read().splitlines()))
