"""Totals and records as lines for a terminal. The lines still hold users' control characters."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shardsmith.report.spelling import Speller
from shardsmith.report.tracing import Origin
from shardsmith.report.wording import inert, nearby

BOUNDARY = "│"
_RUN = 4  # of one special token, from which on it is written once


def totals(manifest: Mapping[str, Any]) -> Iterator[str]:
    """A row for each split, and one for each of its sources if it has several."""
    named = []
    for split, own in manifest["splits"].items():
        named.append((split, own))
        named += [(f"  {name}", source) for name, source in own["sources"].items() if len(own["sources"]) > 1]
    figures = [
        {key: own[key] for key in ("records", "tokens", "documents", "read")}
        | {f"dropped: {reason}": count for reason, count in own["dropped"].items()}
        | own["other"]
        for _, own in named
    ]
    heads = list(dict.fromkeys(key for own in figures for key in own))
    heads = [head for head in heads if any(own.get(head) for own in figures)]
    rows = [["split", *heads]]
    for (name, _), own in zip(named, figures, strict=True):
        rows.append([inert(name), *("-" if own.get(head, 0) is None else f"{own.get(head, 0):,}" for head in heads)])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])


def origins(found: Sequence[Origin]) -> Iterator[str]:
    for origin in found:
        places = f"Tokens {origin.tokens[0]}-{origin.tokens[-1]} from" if origin.tokens else "From"
        yield f"{places} {origin._replace(file=nearby(origin.file))} (source {origin.source})"


def tokens(ids: NDArray[Any], speller: Speller, decode: Callable[[NDArray[Any]], str]) -> Iterator[str]:
    spelt = []
    for piece, run in groupby(speller.pieces(ids.tolist())):
        text, count = piece.text.replace(BOUNDARY, "\\u2502").replace("\n", "\\n\n"), len(list(run))
        spelt += [f"{text} ×{count}"] if piece.kind == "special" and count >= _RUN else [inert(text, "\n")] * count
    yield from _indented("Text", decode(ids))
    yield from _indented("Tokens", BOUNDARY.join(spelt))


def field(name: str, value: Any, limit: int | None) -> Iterator[str]:
    text = value if isinstance(value, str) else _spelt(value, limit)
    if limit and len(text) > limit:
        text = f"{text[:limit]}… ({len(text) - limit:,} more characters; --full shows all)"
    yield from _indented(name, text) if "\n" in text else [f"{name}: {text}"]


def _spelt(value: Any, limit: int | None) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bytes | memoryview):
        return f"<{len(value):,} bytes>" if limit and len(value) > 32 else repr(bytes(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_spelt(item, limit)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_spelt(item, limit) for item in value)}]"
    return repr(value) if isinstance(value, str) else str(value)


def _indented(title: str, text: str) -> Iterator[str]:
    """So that no line of a record can pass for one of ours."""
    yield f"{title}:"
    yield from (f"  {line}" for line in text.removesuffix("\n").split("\n"))
