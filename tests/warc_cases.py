"""Writes small WARC files as Common Crawl does.

crawl({"https://example.org/a": page("First paragraph.\\nSecond paragraph.")})   # the bytes of a .warc.gz
"""

import gzip
from html import escape

DATE = "2024-05-18T01:58:10Z"


def page(text, head=""):
    """Return a page whose main text has a paragraph for each line of `text`, amid a menu, a script and a footer."""
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in text.splitlines() if line.strip())
    return (
        f"<!DOCTYPE html><html><head>{head}<title>A site</title><script>track('visit')</script></head><body>"
        '<nav><ul><li><a href="/">Home</a></li><li><a href="/login">Log in</a></li></ul></nav>'
        f'<main><article>{paragraphs}</article></main><footer><a href="/legal">Imprint</a></footer></body></html>'
    )


def record(kind, block, url=None, headers=None):
    fields = {"WARC-Type": kind, "WARC-Date": DATE, **({"WARC-Target-URI": url} if url else {}), **(headers or {})}
    head = "".join(f"{name}: {value}\r\n" for name, value in (fields | {"Content-Length": len(block)}).items())
    return f"WARC/1.0\r\n{head}\r\n".encode() + block + b"\r\n\r\n"


def response(url, body, headers=None, status=200):
    """Return a response record. `headers` are those of HTTP, and one that is None is left out."""
    fields = {"Content-Type": "text/html"} | (headers or {})
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
    block = f"HTTP/1.1 {status} Reason\r\n{head}\r\n".encode() + (body.encode() if isinstance(body, str) else body)
    return record("response", block, url, {"Content-Type": "application/http; msgtype=response"})


def warc(records, packed=True):
    """Return a file of these records after a `warcinfo`. If `packed`, each is a gzip member."""
    records = [record("warcinfo", b"description: made up\r\n"), *records]
    return b"".join(gzip.compress(one, 6, mtime=0) if packed else one for one in records)


def crawl(pages, packed=True):
    """Return a file with a request, a response and metadata for each page. `pages` maps URLs to HTML."""
    records = []
    for url, html in pages.items():
        request = record("request", b"GET / HTTP/1.1\r\n\r\n", url)
        records += [request, response(url, html), record("metadata", b"fetchTimeMs: 1\r\n", url)]
    return warc(records, packed)
