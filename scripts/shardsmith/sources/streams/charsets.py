"""Converts text to UTF-8 with `codecs`. Bytes that do not decode become invalid UTF-8, so readers report their line."""

import codecs
from collections.abc import Iterable, Iterator
from functools import cache

from shardsmith.core.errors import ShardsmithError

UTF8 = "utf-8"
# UTF-32 comes first, because its little-endian byte order mark starts with that of UTF-16.
_BOMS = {"\ufeff".encode(name): name for name in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", UTF8)}
_ANY_BOM = tuple(_BOMS)
_WITHOUT_BOM = {"utf-8-sig": UTF8, "utf-16": "utf-16-le", "utf-32": "utf-32-le"}
_KEEP_INVALID = "shardsmith.keep_invalid"
codecs.register_error(_KEEP_INVALID, lambda error: ("\udcff", error.end))


def encoding_of(head: bytes, declared: str | None) -> tuple[str, int]:
    """Return the encoding of a file that starts with `head`, and the length of its byte order mark.

    A mark overrides `declared`. So does UTF-8 where chardet finds it, since a code page would garble that without an
    error. Input that declares no other encoding does not pay for the library.
    """
    if head.startswith(_ANY_BOM):
        return next((name, len(bom)) for bom, name in _BOMS.items() if head.startswith(bom))
    name = _codec_name(declared)
    if name == UTF8 or head.isascii():
        return name, 0
    import chardet

    found = chardet.detect(head, max_bytes=len(head), include_encodings=[UTF8], no_match_encoding=None)
    return UTF8 if found["encoding"] and found["confidence"] > chardet.MINIMUM_THRESHOLD else name, 0


@cache
def _codec_name(declared: str | None) -> str:
    try:
        "".encode(declared or UTF8)  # unlike `lookup`, this refuses codecs that are not for text
    except LookupError:
        raise ShardsmithError(f"`encoding: {declared}` is unknown. Use a name such as cp1252 or utf-16.") from None
    name = codecs.lookup(declared or UTF8).name
    return _WITHOUT_BOM.get(name, name)


@cache
def is_seekable(encoding: str) -> bool:
    """Return whether decoding can start at any line: true of UTF-8, and of single-byte encodings that extend ASCII."""
    decoded = [codecs.getincrementaldecoder(encoding)("replace").decode(bytes([byte])) for byte in range(256)]
    return encoding == UTF8 or (all(decoded) and "".join(decoded[:128]) == bytes(range(128)).decode())


def to_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """Convert chunks to UTF-8. Those that are UTF-8 already pass through without a copy."""
    if encoding == UTF8:
        return iter(chunks)
    return (text.encode(errors="surrogatepass") for text in codecs.iterdecode(chunks, encoding, _KEEP_INVALID))


def as_utf8(data: bytes, encoding: str) -> bytes:
    return b"".join(to_utf8([data], encoding))  # joining one chunk does not copy it
