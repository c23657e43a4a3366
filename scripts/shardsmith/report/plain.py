"""Describes a data set and its records in plain text. The caller escapes users' control characters."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.wording import one_line, printable
from shardsmith.engine.samples import is_image
from shardsmith.report.origins import Origin
from shardsmith.report.spelling import Piece, Speller
from shardsmith.report.totals import Totals

BOUNDARY, OPENING, CLOSING = "│", "⟦", "⟧"
_ESCAPES = str.maketrans({mark: ascii(mark)[1:-1] for mark in (BOUNDARY, OPENING, CLOSING)} | {"\n": "\\n\n"})
_COLLAPSED_RUN = 4
"""A special token that repeats this often is written once, with its count."""


def relative_to_cwd(path: str) -> str:
    """Remove the working directory from the start of a path that lies within it."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def main_settings(manifest: Mapping[str, Any]) -> list[str]:
    """Return a phrase each for the data set's tokenizer, packing, deduplication and shuffling, where it has them."""
    phrases = []
    if tokenizer := manifest.get("tokenizer"):
        kind = f"{tokenizer['library']} with {tokenizer['vocab_size']:,} ids"
        phrases.append(f"{tokenizer['name']} ({kind})" if tokenizer.get("name") else kind)
    if config := manifest.get("config"):
        if config["sequence_length"]:
            phrases.append(f"rows of {config['sequence_length']:,}, packed by {config['packing']}")
        if config["dedup"]:
            phrases.append("deduplicated")
        if config["shuffle"] is not False:
            phrases.append("shuffled")
    return phrases


def tokenizer_origin(manifest: Mapping[str, Any]) -> str | None:
    """Return the tokenizer's name, or its place on the hub. Older manifests have neither a name nor a revision."""
    tokenizer = manifest.get("tokenizer") or {}
    if hub := tokenizer.get("hub"):
        revision = f", at revision {hub['revision']}" if hub.get("revision") else ""
        return f"{hub['file']} of {hub['repository']} on the hub{revision}"
    return tokenizer.get("name")


def totals_tables(splits: Mapping[str, Totals], width: int) -> Iterator[str]:
    """Yield a column for each split, and one for each of its sources if it has several. Rows of zeros are left out.

    Columns that do not fit the width go into further tables. Each table follows an empty line.
    """
    named = []
    for name, split in splits.items():
        named.append((name, _figures(split)))
        if len(split.sources) > 1:
            named += [(f"{name}/{source}", _figures(totals)) for source, totals in split.sources.items()]
    heads = list(dict.fromkeys(key for _, own in named for key in own))
    heads = [head for head in heads if any(own.get(head) for _, own in named)]
    labels = ["split", *map(one_line, heads)]
    lines = labels = [label.ljust(max(map(len, labels))) for label in labels]
    for name, own in named:
        counts = (own.get(head, 0) for head in heads)
        cells = [one_line(name), *("-" if count is None else f"{count:,}" for count in counts)]
        needed = 2 + max(map(len, cells))
        if lines is not labels and len(lines[0]) + needed > width:
            yield from ["", *lines]
            lines = labels
        lines = [line + cell.rjust(needed) for line, cell in zip(lines, cells, strict=True)]
    yield from ["", *lines]


def _figures(totals: Totals) -> dict[str, int | None]:
    return {
        "records": totals.records,
        "tokens": totals.tokens,
        "padding": totals.padding,
        "documents": totals.documents,
        "read": totals.read,
        "added": totals.added,
        **{f"dropped: {reason}": count for reason, count in totals.dropped_by_filter.items()},
        **totals.other,
    }


def origins(found: Sequence[Origin]) -> Iterator[str]:
    for origin in found:
        places = f"Tokens {origin.tokens[0]}-{origin.tokens[-1]} from" if origin.tokens else "From"
        yield f"{places} {relative_to_cwd(str(origin))} (source {origin.source})"


def tokens(
    ids: NDArray[Any], speller: Speller, decode: Callable[[NDArray[Any]], str], mask: NDArray[np.bool_] | None = None
) -> Iterator[str]:
    """With a mask, each stretch of trained tokens stands in brackets."""
    flags = [False] * len(ids) if mask is None else mask.tolist()
    stretches = []
    for is_trained, run in groupby(zip(ids.tolist(), flags, strict=True), lambda pair: pair[1]):
        spelt = BOUNDARY.join(_spelt(speller.pieces(id for id, _ in run)))
        stretches.append(f"{OPENING}{spelt}{CLOSING}" if is_trained else spelt)
    yield from _indented("Text", decode(ids))
    yield from _indented(
        "Tokens" + f" (trained within {OPENING} {CLOSING})" * (mask is not None), BOUNDARY.join(stretches)
    )


def _spelt(pieces: list[Piece]) -> Iterator[str]:
    for piece, run in groupby(pieces):
        text, count = piece.text.translate(_ESCAPES), len(list(run))
        is_collapsed = piece.kind == "special" and count >= _COLLAPSED_RUN
        yield from [f"{text} ×{count}"] if is_collapsed else [printable(text, keep="\n")] * count


def with_class(label: str, names: Sequence[str] | None) -> str:
    """Return a label with the name of its class, if it has one."""
    return (
        f"{label} ({one_line(names[int(label)])})" if names and label.isdecimal() and int(label) < len(names) else label
    )


def field(name: str, value: Any, limit: int | None) -> Iterator[str]:
    text = value if isinstance(value, str) else _format_value(value, limit)
    if limit and len(text) > limit:
        text = f"{text[:limit]}… ({len(text) - limit:,} more characters; --full shows all)"
    yield from _indented(name, text) if "\n" in text else [f"{name}: {text}"]


def _format_value(value: Any, limit: int | None) -> str:
    if isinstance(value, np.datetime64 | np.timedelta64):
        return str(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bytes | memoryview):
        return f"<{len(value):,} bytes{_of_image(value)}>" if limit and len(value) > 32 else repr(bytes(value))
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_format_value(item, limit)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_format_value(item, limit) for item in value)}]"
    return repr(value) if isinstance(value, str) else str(value)


def _of_image(content: bytes | memoryview) -> str:
    if not is_image(bytes(content[:12])):
        return ""
    from shardsmith.report.thumbnails import described

    return f": {described(bytes(content)) or 'a damaged image'}"


def _indented(title: str, text: str) -> Iterator[str]:
    """Yield a title and indented text, so that no line of a record can pass for a line of ours."""
    yield f"{title}:"
    yield from (f"  {line}" for line in text.removesuffix("\n").split("\n"))
