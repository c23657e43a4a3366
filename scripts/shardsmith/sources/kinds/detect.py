"""Tells a file's kind from its name and first bytes, and refuses what would be misread as text."""

import re

from shardsmith.core.errors import InputError
from shardsmith.sources import names
from shardsmith.sources.base import Reading, Span, stamped
from shardsmith.sources.streams import File, charsets, peek

_SAMPLE = 1024
_TABLE = re.compile(rb"(?P<parquet>PAR1\x15)|(?P<arrow>ARROW1\0\0|\xff{4}...\0.\0\0\0)", re.DOTALL)
_BINARY = re.compile(rb"%PDF-\d|\x89PNG|\xff\xd8\xff|\x7fELF|\x93NUMPY")
_UNREAD = re.compile(rb"(?P<zip>PK\x03\x04)|(?P<other>7z\xbc\xaf|Rar!\x1a)")
_MARKED = re.compile(
    rb'(?P<wet>WARC/1\.\d\n+(?i:WARC-|Content-))|(?P<wiki>\s*<doc id="[^"\n]*"[^\n]*? url="[^"\n]*" title=")'
)
_JSON_LINE = re.compile(rb'\s*\{[ \t]*"[^"\n]*"[ \t]*:')
_JSON_ARRAY = re.compile(rb'\s*\[\s*\{\s*"')
_JSON_DOCUMENT = re.compile(rb"\s*(?:\[|\{(?:[^\n]*[,\[{])?[ \t]*\n)")
_JSON_OBJECTS = re.compile(rb"\s*(?:\[\s*\{|[\[{][ \t]*\n)")
_PAGE = re.compile(rb"\s*<(?:!doctype html|html|\?xml[^>]*>\s*<error)", re.IGNORECASE)
_NOT_CONTROLS = b"\t\n\v\f\r\x1b" + bytes(range(32, 256))
_LEAVE_OUT = "Leave it out of `input`, for example with a glob such as data/**/*.txt"
_UNREAD_CURES = {
    "zip": ("is binary, not text: a zip under another name", f"{_LEAVE_OUT}; or, to read it as a folder, name it .zip"),
    "other": ("is binary, not text: a 7z or RAR archive", "Extract it, or pack it again as a tar or a zip"),
}


def kind_of(file: File, reading: Reading) -> str:
    """Return the file's key in `KINDS`. An unpacked copy has the kind of its original."""
    if file.span.origin:
        return kind_of(peek(Span(file.span.origin), reading), reading)
    if file.head.startswith(b"version https://git-lfs.github.com/spec/"):
        raise InputError(file.name, "is a Git LFS pointer, not the data", "Fetch the data with `git lfs pull`")
    named = names.kind_by_name(file.name)
    kind = match.lastgroup if (match := _TABLE.match(file.head)) else named
    if kind in ("parquet", "arrow", "image"):
        if file.compression:
            problem = f"is compressed with {file.compression}, which only text, JSON and CSV may be"
            raise InputError(file.name, problem, "Decompress it first")
        if kind == "image" and reading.text is not None:
            raise InputError(file.name, "is an image, not text", f"{_LEAVE_OUT}; or set `tokenizer: none`")
        return kind
    if not file.compression and file.size < 10 and names.is_compressed(file.span.path):
        raise InputError(file.name, "the archive is cut short", "Download or compress it again")
    if not file.compression and names.is_compressed(file.name) and _PAGE.match(file.head) and ".htm" not in file.name:
        raise InputError(file.name, "is a web page, not an archive: the download has failed", "Download it again")
    if named in ("tar", "zip") or b"ustar" in file.head[257:262]:
        from shardsmith.sources.listing.archives import members

        if kind := members.kind_of(stamped(file.span.path)):
            return kind
        if named in ("tar", "zip"):
            cause = "a web page" if _PAGE.match(file.head) else "damaged"
            raise InputError(file.name, f"is {cause}, not a {named} archive", "Download it again, or correct its name")
    return _text_kind(file, named, reading)


def _text_kind(file: File, named: str | None, reading: Reading) -> str:
    sample = charsets.as_utf8(file.head[file.begin : file.begin + _SAMPLE], file.encoding)
    sample = sample.replace(b"\r", b"\n")
    if not reading.separator and named in (None, "text", "wet") and (marked := _MARKED.match(sample)):
        return str(marked.lastgroup)
    if unread := _UNREAD.match(file.head):
        raise InputError(file.name, *_UNREAD_CURES[str(unread.lastgroup)])
    if _BINARY.match(file.head) or _looks_binary(sample, file.encoding):
        raise InputError(file.name, "is binary, not text", f"{_LEAVE_OUT}; or, if it is UTF-16, set `encoding: utf-16`")
    if named == "csv":
        return "csv"
    form = {"json": _JSON_DOCUMENT, "jsonl": _JSON_OBJECTS, None: _JSON_ARRAY}.get(named)
    is_json = named in ("json", "jsonl") or (named is None and _JSON_LINE.match(sample))
    if (form and form.match(sample)) or (is_json and (reading.json_field or reading.json_orient)):
        return "json_array"
    return "jsonl" if is_json else "text"


def _looks_binary(sample: bytes, encoding: str) -> bool:
    """Judge by the share of control bytes: a few in text, a tenth in random bytes, and half in English as UTF-16."""
    controls = len(sample.translate(None, _NOT_CONTROLS))
    if controls < 4 or controls < 0.05 * len(sample):
        return False
    return controls > 0.3 * len(sample) or encoding != charsets.UTF8 or "\ufffd" in sample.decode(errors="replace")[:-1]
