"""Finds the settings that a source's files need beyond the defaults. `init` writes them, and `run` asks for them."""

from collections.abc import Sequence
from typing import Any

from shardsmith.sources import streams
from shardsmith.sources.base import Reading, Span
from shardsmith.sources.kinds.detect import kind_of


def shared_settings(paths: Sequence[str], reading: Reading) -> dict[str, Any]:
    """Return the settings that suit all these files, and the sporadic ones that any of them needs."""
    found, sporadic = [], set[str]()
    for path in paths:
        file = streams.peek(Span(path), reading)
        kind = kind_of(file, reading)
        found.append(kind.dialect(file, reading))
        sporadic.update(kind.sporadic_dialect_keys)
        if not (found[-1] or sporadic):
            break
    return {
        key: value
        for settings in found
        for key, value in settings.items()
        if key in sporadic or all(other.get(key) == value for other in found)
    }
