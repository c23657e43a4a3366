"""Tells a file's kind from its name and first bytes, and refuses what would be misread as text."""

import re

from shardsmith.core.errors import InputError
from shardsmith.core.urls import is_web, without_query
from shardsmith.sources import names, registry
from shardsmith.sources.base import Reading, Remote, Span, is_member
from shardsmith.sources.kind import LEAVE_OUT, Kind
from shardsmith.sources.kinds import archives
from shardsmith.sources.streams import File, charsets, peek

_SAMPLE = 1024
_BINARY = re.compile(rb"%PDF-\d|\x89PNG|\xff\xd8\xff|\x7fELF|\x93NUMPY")
_UNREAD = re.compile(rb"(?P<zip>PK\x03\x04)|(?P<other>7z\xbc\xaf|Rar!\x1a)")
_PAGE = re.compile(rb"\s*<(?:!doctype html|html|\?xml[^>]*>\s*<error)", re.IGNORECASE)
_NOT_CONTROLS = b"\t\n\v\f\r\x1b" + bytes(range(32, 256))
_UNREAD_CURES = {
    "zip": ("is binary, not text: a zip under another name", f"{LEAVE_OUT}; or, to read it as a folder, name it .zip"),
    "other": ("is binary, not text: a 7z or RAR archive", "Extract it, or pack it again as a tar or a zip"),
}


def kind_of(file: File, reading: Reading) -> Kind:
    """Return the file's kind, or raise an error if it cannot be read as that. A copy has the kind of its original."""
    if file.span.origin:
        return kind_of(peek(Span(file.span.origin), reading), reading)
    if file.head.startswith(b"version https://git-lfs.github.com/spec/"):
        raise InputError(file.name, "is a Git LFS pointer, not the data", "Fetch the data with `git lfs pull`")
    if is_web(file.name) and reading.kind not in ("html", "text"):
        _refuse_error_page(file)
    kind = names.expected_kind(file.name, reading)
    if not reading.kind:
        kind = None if kind and kind.disowns(file.head) else kind
        for other in registry.candidates(kind, True):
            if other.starts(file.head):
                kind = other
                break
    if kind and not kind.may_be_compressed:
        if file.compression:
            problem = f"is compressed with {file.compression}, which only text, JSON and CSV may be"
            raise InputError(file.name, problem, "Decompress it first")
    else:
        _refuse_failed_download(file)
        kind = archives.kind_of(file, kind) or _unless_archive(file, kind, reading)
    kind.check(file, reading)
    return kind


def _refuse_error_page(file: File) -> None:
    """A server may answer with a login or an error under the status 200."""
    if (isinstance(path := file.span.path, Remote) and is_member(path.version)) or not _PAGE.match(
        file.head, file.begin
    ):
        return
    if not re.search(r"\.[xs]?html?(?:\.\w+)?$", without_query(file.name), re.IGNORECASE):
        cure = "Check the URL, and whether it needs a login. If the page is the data, set `kind: html`"
        raise InputError(file.name, "the server sends a web page in place of the file", cure)


def _refuse_failed_download(file: File) -> None:
    if not file.compression and file.size < 10 and names.is_compressed(file.span.path):
        raise InputError(file.name, "the archive is cut short", "Download or compress it again")
    if not file.compression and _PAGE.match(file.head) and names.is_compressed(file.name) and ".htm" not in file.name:
        raise InputError(file.name, "is a web page, not an archive: the download has failed", "Download it again")


def _unless_archive(file: File, named: Kind | None, reading: Reading) -> Kind:
    """Return the kind of a file whose content is no archive."""
    if named and named.is_archive:
        cause = "a web page" if _PAGE.match(file.head) else "damaged"
        raise InputError(file.name, f"is {cause}, not a {named.name} archive", "Download it again, or correct its name")
    if named and named.is_binary:
        return named
    sample = charsets.as_utf8(file.head[file.begin : file.begin + _SAMPLE], file.encoding)
    if b"\r" in sample:
        sample = sample.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if unread := _UNREAD.match(file.head):
        raise InputError(file.name, *_UNREAD_CURES[str(unread.lastgroup)])
    if _BINARY.match(file.head) or _looks_binary(sample, file.encoding):
        raise InputError(file.name, "is binary, not text", f"{LEAVE_OUT}; or, if it is UTF-16, set `encoding: utf-16`")
    if reading.kind:
        return registry.named(reading.kind)
    for kind in registry.candidates(named, False):
        if kind.claims(sample, named, reading):
            return kind
    return registry.named("text")


def _looks_binary(sample: bytes, encoding: str) -> bool:
    """Judge by the share of control bytes: a few in text, a tenth in random bytes, and half in English as UTF-16."""
    controls = len(sample.translate(None, _NOT_CONTROLS))
    if controls < 4 or controls < 0.05 * len(sample):
        return False
    return controls > 0.3 * len(sample) or encoding != charsets.UTF8 or "\ufffd" in sample.decode(errors="replace")[:-1]
