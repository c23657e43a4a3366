"""Reads block lists into sorted hashes."""

import codecs
import io
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.errors import InputError
from shardsmith.core.wording import counted
from shardsmith.sources.base import Stamp
from shardsmith.sources.streams import contents
from shardsmith.steps.urls import _urls
from shardsmith.steps.urls.files import lists_among

_CHUNK = 1 << 22
_MOST_BAD = 0.1
"""Published lists have a few stray lines. A file with a larger share of them is taken to be no list."""


def sorted_hashes(files: Sequence[Stamp], say: Callable[[str], None]) -> NDArray[np.uint64]:
    found = [np.zeros(0, np.uint64)]
    for file in files:
        for name, stream in _lists(file):
            found += _hashes(name, stream, say)
    hashes = np.concatenate(found)
    found.clear()
    hashes.sort()
    if not len(hashes):
        say("The lists of `urls` have no entries, so it drops nothing.")
    return hashes


def _lists(file: Stamp) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the file without its compression, or the lists in it if it is an archive."""
    path, content = file[0], contents.plain(file)
    stream = cast(IO[bytes], contents.File(content, file[1]))
    try:
        if content(0, 4) == b"PK\3\4":
            with zipfile.ZipFile(path) as zipped:
                for name in lists_among([member.filename for member in zipped.infolist() if not member.is_dir()]):
                    yield str(PurePath(path, name)), zipped.open(name)
        elif content(257, 5) == b"ustar":
            with tarfile.open(fileobj=stream, mode="r:") as tar:
                for name in lists_among([member.name for member in tar if member.isfile()]):
                    yield str(PurePath(path, name)), cast(IO[bytes], tar.extractfile(name))
        else:
            yield path, stream
    except (tarfile.TarError, zipfile.BadZipFile) as error:
        raise _damaged(path, error) from None


def _damaged(path: str, error: Exception) -> InputError:
    return InputError(path, f"the archive is damaged or cut short ({error})", "Download it again")


def _hashes(name: str, stream: IO[bytes], say: Callable[[str], None]) -> list[NDArray[np.uint64]]:
    found, line, bad_lines, place = [], 1, 0, ""
    for lines in _whole_lines(name, stream):
        hashes = np.empty(len(lines) // 2 + 1, np.uint64)
        count, bad, first_bad = _urls.hash_entries(lines, hashes)
        found.append(hashes[:count].copy())
        if bad and not bad_lines:
            place = "line {}".format(line + lines.count(b"\n", 0, first_bad))
        bad_lines += bad
        line += lines.count(b"\n")
    if bad_lines > _MOST_BAD * sum(map(len, found)):
        raise InputError(name, "this is neither a host nor a URL", "Give `urls` a list with one on each line", place)
    if bad_lines:
        say(f"{name}: `urls` skipped {counted(bad_lines, 'line')} without a host or a URL. The first is {place}.")
    return found


def _whole_lines(name: str, stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the text in chunks that end with a line, as UTF-8 with LF for any line end."""
    try:
        chunk, rest = stream.read(_CHUNK), ""
        encoding = "utf-16" if chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
        decoder: Any = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)
        while chunk:
            # Lists that were joined into one file have a byte order mark at the start of each.
            lines, end, rest = (rest + decoder.decode(chunk).replace("\ufeff", "")).rpartition("\n")
            yield (lines + end).encode()
            chunk = stream.read(_CHUNK)
        yield (rest + decoder.decode(b"", final=True)).encode()
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        raise _damaged(name, error) from None
