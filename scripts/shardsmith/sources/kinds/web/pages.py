"""What the readers of web pages share: decoding a page, and making blocks of pages."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shardsmith.core.extras import require_extra
from shardsmith.sources import tables
from shardsmith.sources.arrays import array_of
from shardsmith.sources.base import Reading, Tally
from shardsmith.sources.streams import File, charsets

LARGEST_PAGE = 64 << 20
"""A larger page is dropped without being read to its end, since a small compressed response may hold gigabytes."""


class Page(NamedTuple):
    place: int
    values: Sequence[bytes | None]
    """Its fields as UTF-8, with the HTML first."""


def require_libraries(file: File) -> None:
    require_extra("web", f"{file.name}: reading raw web pages", "resiliparse", "fastwarc")


def as_utf8(content: bytes, declared: str | None) -> bytes:
    """Decode a page by its byte order mark, else by `declared`, else by its <meta>, else by the library's guess.

    Valid UTF-8 overrules a declared code page, which would garble it. Bytes that do not decode become U+FFFD.
    """
    from resiliparse.parse import encoding

    name, mark_length = charsets.encoding_of(content[:4], None)
    if mark_length:
        return content[mark_length:].decode(name, "replace").encode()
    is_wide = b"\0" in content[:16]
    if not is_wide and _is_utf8(content) and not (content.isascii() and b"\x1b$" in content):  # The last is ISO-2022.
        return content
    found = encoding.map_encoding_to_html5(declared, fallback_utf8=False) if declared else None
    found = found or encoding.detect_encoding(content, from_html_meta=True) or "utf-8"
    if found.startswith("utf-16") and not is_wide:
        found = encoding.detect_encoding(content) or "utf-8"
    return content.decode(_SUPERSETS.get(found, found), "replace").encode()


_SUPERSETS = {"shift_jis": "cp932", "gbk": "gb18030", "euc_kr": "cp949", "big5": "big5hkscs"}
"""What browsers mean by these names. Python's codecs of the same names lack many characters."""


def _is_utf8(content: bytes) -> bool:
    try:
        array_of([content], pa.large_string()).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def schema_of(names: Iterable[str]) -> pa.Schema:
    return pa.schema(dict.fromkeys(names, pa.large_string()))


def blocks_of(
    pages: Iterable[Page], present: pa.Schema, name: str, reading: Reading, tally: Tally, schema: pa.Schema | None
) -> Iterator[pa.RecordBatch]:
    """`present` has the fields of the pages, and `name` is the file to blame if the run asks for another."""
    picks = tables.picks_of(present, schema, name, reading)
    for group in _groups(pages, tables.block_size(reading)):
        columns = zip(*(page.values for page in group), strict=True)
        batch = pa.record_batch([array_of(column, pa.large_string()) for column in columns], schema=present)
        places = np.array([page.place for page in group], np.int64)
        yield from tables.blocks_of([tables.converted(batch, pick) for pick in picks], places, schema, reading, tally)


def drop_too_large(place: int, tally: Tally) -> None:
    tally.read += 1
    tally.drop("too_large", [place])


def _groups(pages: Iterable[Page], size: int) -> Iterator[list[Page]]:
    group: list[Page] = []
    total = 0
    for page in pages:
        group.append(page)
        total += sum(len(value or b"") for value in page.values)
        if total >= size:
            yield group
            group, total = [], 0
    if group:
        yield group
