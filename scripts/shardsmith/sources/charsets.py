"""Turns text of any encoding into UTF-8. What cannot be decoded becomes invalid UTF-8, which the readers report."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import cache

from shardsmith.errors import ShardsmithError

UTF8 = "utf-8"
_MARKS = {  # UTF-32 first: its little-endian mark begins with that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: UTF8,
}
_ANY_MARK = tuple(_MARKS)
_NO_ACCIDENT = re.compile(r"[\xa0-\xff\u2010-\u2026]|(?:[^\0-\x7f][\0-\x7f]*+){4}")
"""A few stray bytes can be valid UTF-8 by chance, but hardly a Western accent, a quote or four characters."""
_SPOIL = "shardsmith.spoil"


def encoding_of(head: bytes, declared: str | None) -> tuple[str, int]:
    """The encoding and the length of its byte order mark. A mark wins over the config, and so does plain UTF-8."""
    if head.startswith(_ANY_MARK):
        return next((name, len(mark)) for mark, name in _MARKS.items() if head.startswith(mark))
    encoding = _prepare(declared) if declared else UTF8
    return (UTF8 if encoding != UTF8 and is_seekable(encoding) and _shows_utf8(head) else encoding), 0


def _shows_utf8(head: bytes) -> bool:
    """One stray file makes people name an encoding for a whole folder, and a single-byte one decodes anything."""
    try:
        text = codecs.getincrementaldecoder(UTF8)().decode(head)
    except UnicodeDecodeError:
        return False
    return not text.isascii() and _NO_ACCIDENT.search(text) is not None


@cache
def is_seekable(encoding: str) -> bool:
    """Whether decoding can start at any line: true of UTF-8, and of single-byte encodings that extend ASCII."""
    if encoding == UTF8:
        return True
    decoded = [codecs.getincrementaldecoder(encoding)("replace").decode(bytes([byte])) for byte in range(256)]
    return all(len(text) == 1 for text in decoded) and "".join(decoded[:128]) == bytes(range(128)).decode()


def to_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    if encoding == UTF8:
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(_prepare(encoding))(_SPOIL)
    for chunk in chunks:
        yield decoder.decode(chunk).encode(errors="surrogatepass")
    yield decoder.decode(b"", final=True).encode(errors="surrogatepass")


def as_utf8(data: bytes, encoding: str) -> bytes:
    return data if encoding == UTF8 else b"".join(to_utf8([data], encoding))


@cache
def _prepare(encoding: str) -> str:
    """Make ready to decode, and return the encoding's one name."""
    try:
        "".encode(encoding)  # refuses the codecs that are not for text
        name = codecs.lookup(encoding).name
    except LookupError:
        raise ShardsmithError(f"`encoding: {encoding}` is unknown. Use a name such as cp1252 or utf-16.") from None
    codecs.register_error(_SPOIL, _spoil)
    return {"utf-8-sig": UTF8, "utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(name, name)


def _spoil(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "\udcff", error.end
