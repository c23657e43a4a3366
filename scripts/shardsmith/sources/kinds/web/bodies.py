"""Takes the body out of a stored HTTP response.

Crawlers often store a decoded body under the original headers, and cut long ones short. So a coding is undone only if
the body has it, and as far as the body goes.
"""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

_HEAD = re.compile(rb"HTTP/[\d.]+ +(\d{3})")
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_CHUNK = re.compile(rb"[0-9A-Fa-f]{1,8}[ \t]*(?:;[^\n]*)?\r?\n")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?A-Za-z]")


class Response(NamedTuple):
    status: int
    headers: Any
    """FastWARC's map, whose keys ignore the letter case."""
    body: bytes


def response_of(block: bytes) -> Response | None:
    """Return None if the block is not HTTP, as that of a DNS look-up is not."""
    from fastwarc.warc import HeaderMap

    if not ((status := _HEAD.match(block)) and (end := _END_OF_HEAD.search(block))):
        return None
    headers = HeaderMap("latin1")
    try:
        headers.parse(io.BytesIO(block[: end.end()]))
    except (OSError, ValueError):
        return None
    return Response(int(status[1]), headers, block[end.end() :])


def decoded(response: Response, limit: int) -> bytes | None:
    """Return the body without its codings, or None if one cannot be undone. Decompressing stops at about `limit`."""
    body = response.body
    named = ",".join(response.headers.get(name) or "" for name in ("Content-Encoding", "Transfer-Encoding"))
    for coding in reversed(named.lower().replace(",", " ").split()):
        if coding == "chunked":
            body = _unchunked(body) if _CHUNK.match(body) else body
        elif coding in _DECOMPRESSORS:
            if (plain := _DECOMPRESSORS[coding](body, limit)) or not body:
                body = plain
            elif not _MARKUP.match(body):
                return None
    return body


def _unchunked(body: bytes) -> bytes:
    from warcio.bufferedreaders import ChunkedDataReader

    return bytes(ChunkedDataReader(io.BytesIO(body)).read())


def _inflated(body: bytes, limit: int) -> bytes:
    """Servers send gzip, zlib and bare deflate under either name."""
    from isal import isal_zlib

    for window in (32 + 15, -15) if not _MARKUP.match(body) else ():
        with suppress(isal_zlib.error):  # type: ignore[arg-type]
            return isal_zlib.decompressobj(window).decompress(body, limit)
    return b""


def _unbrotlied(body: bytes, limit: int) -> bytes:
    import brotli

    with suppress(brotli.error):
        return bytes(brotli.Decompressor().process(body, output_buffer_limit=limit))
    return b""


def _unzstded(body: bytes, limit: int) -> bytes:
    import zstandard

    with suppress(zstandard.ZstdError):
        return zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(limit)
    return b""


_DECOMPRESSORS: dict[str, Callable[[bytes, int], bytes]] = {
    **dict.fromkeys(("gzip", "x-gzip", "deflate"), _inflated),
    "br": _unbrotlied,
    "zstd": _unzstded,
}
"""Each gives nothing if the body is not of its coding."""
