"""Lists a tar with `tarfile` and a zip with `zipfile`, and notices the damage that they pass over."""

import posixpath
import re
import stat
import tarfile
import zipfile
from collections.abc import Generator, Iterator
from typing import IO, NamedTuple, cast

from shardsmith.core.errors import InputError
from shardsmith.sources.base import Stamp, outermost
from shardsmith.sources.streams import contents
from shardsmith.sources.streams.compression import DamagedError, require_within_limit

_LARGEST_HEADER = 1 << 20
_MOST_LINKS = 8
_OVERRULING = re.compile(rb" (?:path|size|hdrcharset|GNU\.sparse\.\w+)=")
_ZIP_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA


class Entry(NamedTuple):
    """A file in an archive."""

    name: str
    size: int
    offset: int
    zipped: list[int] | None = None
    """As in a `Place`."""
    problem: str | None = None
    """Why it cannot be read, which matters only if it is wanted."""


def is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\3\4", b"PK\5\6"))


def of(archive: Stamp) -> list[Entry]:
    """Of two entries with one name the later counts, as it would if they were extracted."""
    listed = _of_zip(archive) if is_zip(contents.plain(archive)(0, 4)) else _of_tar(archive)
    return list({entry.name: entry for entry in listed if entry.name}.values())


def clean_name(name: str) -> str:
    """A name is only ever shown and matched. A part that leads upwards would pass for a hidden folder."""
    return "/".join("__" if part == ".." else part for part in name.split("/") if part not in ("", "."))


def headers(archive: Stamp, start: int = 0) -> Iterator[tarfile.TarInfo]:
    """Those of a tar from a position on, and of any tars that `cat` has put after it."""
    content, (outer, outer_size, _) = contents.plain(archive), outermost(archive)
    raw = contents.File(content, most=_LARGEST_HEADER)
    try:
        start = yield from _usual_headers(archive, start)
        while True:
            raw.seek(start)
            tar = tarfile.TarFile(fileobj=cast(IO[bytes], raw), encoding="utf-8")
            while header := tar.next():
                tar.members.clear()  # type: ignore[attr-defined]
                if header.size < 0:
                    raise DamagedError("a size is negative")
                require_within_limit(outer, outer_size, tar.offset)
                yield header
            # `tarfile` takes a damaged header, or the end of the file, for the end of the archive.
            if content(start := tar.offset, tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise DamagedError(f"there is no header at byte {start:,}")
            while (padding := content(start, _LARGEST_HEADER)) and not padding.strip(b"\0"):
                require_within_limit(outer, outer_size, start := start + len(padding))
            if not padding:
                return
            start += (len(padding) - len(padding.lstrip(b"\0"))) // tarfile.BLOCKSIZE * tarfile.BLOCKSIZE
    except (tarfile.TarError, DamagedError, ValueError, OverflowError, RecursionError) as error:
        raise DamagedError(error).of_file(archive[0], "tar") from error


def _usual_headers(archive: Stamp, start: int) -> Generator[tarfile.TarInfo, None, int]:
    """Yield plain files and folders with short names, much faster than `tarfile`. Return where that has to go on."""
    content, (outer, outer_size, _), at = contents.plain(archive), outermost(archive), start
    while (block := content(at, 512))[257:262] == b"ustar" and len(block) == 512 and not block[345]:
        try:
            size, checksum = int(block[124:136].strip(b"\0 "), 8), int(block[148:156].strip(b"\0 "), 8)
        except ValueError:
            break
        if size < 0 or checksum != sum(block.replace(b"\0", b"")) - sum(block[148:156]) + 256:
            break
        kind, data, at = block[156:157], at + 512, at + 512 + size + -size % 512
        if kind == tarfile.XHDTYPE and size <= 512 and not _OVERRULING.search(content(data, size)):
            continue
        if kind != tarfile.REGTYPE and (kind != tarfile.DIRTYPE or size):
            break
        header = tarfile.TarInfo(block[:100].partition(b"\0")[0].decode(errors="surrogateescape"))
        header.type, header.size, header.offset, header.offset_data = kind, size, start, data
        require_within_limit(outer, outer_size, start := at)
        yield header
    return start


def _of_tar(archive: Stamp) -> Iterator[Entry]:
    files: dict[str, Entry] = {}
    links: dict[str, str] = {}
    for header in headers(archive):
        name = clean_name(header.name)
        links.pop(name, None)
        if header.issym():
            links[name] = posixpath.normpath(posixpath.join(posixpath.dirname(name), header.linkname))
        elif header.islnk():
            if (target := clean_name(header.linkname)) != name:
                links[name] = target
        elif header.isreg():
            problem = "is stored as a sparse file" if header.issparse() else None
            files[name] = Entry(name, header.size, header.offset_data, problem=problem)
    yield from files.values()
    for name, target in links.items():
        for _ in range(_MOST_LINKS):
            target = links.get(target, target)
        broken = Entry(name, 0, 0, problem=f"is a link to {target}, which is no file of the archive")
        yield files.get(target, broken)._replace(name=name)


def _of_zip(archive: Stamp) -> Iterator[Entry]:
    if kind := contents.compression(archive):
        raise InputError(archive[0], f"is a zip that is compressed again with {kind}", "Decompress it first")
    try:
        infos = zipfile.ZipFile(cast(IO[bytes], contents.File(contents.plain(archive), archive[1]))).infolist()
        if any(info.header_offset < 0 for info in infos):
            raise zipfile.BadZipFile("its start is missing")
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError) as error:
        raise DamagedError(str(error).replace("File is not a zip file", "it has no directory")).of_file(
            archive[0], "zip"
        ) from error
    for info in infos:
        # Some programs on Windows separate folders with a backslash.
        if not (name := _zip_name(info).replace("\\", "/")).endswith("/"):
            zipped = [info.compress_type, info.compress_size, info.CRC]
            yield Entry(clean_name(name), info.file_size, info.header_offset, zipped, _zip_problem(info))


def _zip_name(info: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without the flag that says so."""
    try:
        return info.filename if info.flag_bits & 0x800 else info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


def _zip_problem(info: zipfile.ZipInfo) -> str | None:
    if info.flag_bits & 1:
        return "is encrypted"
    if stat.S_ISLNK(info.external_attr >> 16):
        return "is a link"
    return None if info.compress_type in _ZIP_METHODS else f"is compressed by zip's method {info.compress_type}"
