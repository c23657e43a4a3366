"""The files that a source's `list` names. Of a long list, only a sample is asked for before the jobs run."""

import heapq
import math
import os
import zlib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote

from shardsmith.core import urls
from shardsmith.core.errors import InputError
from shardsmith.sources import streams
from shardsmith.sources.base import UNASKED, Reading, Remote, Span
from shardsmith.sources.listing.discover import Found, list_files, single_file
from shardsmith.sources.listing.splits import split_of
from shardsmith.sources.streams.fetching import asked
from shardsmith.sources.streams.stores import STORES, store_of

MOST_ASKED = 32
"""Of up to this many URLs each is asked for its size and version."""
SAMPLE = 8
_LONGEST_LINE = 8192
_NETWORK_STORES = *STORES, "gs", "gcs", "az", "abfs", "abfss"
"""What a remote list may name besides its own store. Several of fsspec's other stores can open local files."""
_AS_LINES = Reading(text=None, documents="line", separator=None, encoding=None, on_error="fail", shard_size=1 << 30)


def listed_files(location: str, base: str | None, exclude: Path) -> tuple[list[Found], list[str]]:
    """Return the files, and what the user should hear of them."""
    entries = list(_entries(location, base, exclude))
    lines = dict(entries)
    if not lines:
        raise InputError(location, "lists no file", "Write a path or URL on each line")
    notes = [f"{location} has {len(entries) - len(lines):,} repeated lines. Each file is read once."]
    notes *= len(entries) > len(lines)
    remote = [path for path in lines if "://" in path]
    for url in {_scheme(url): url for url in remote}.values():
        store_of(url)
    # A sample by hashes is the same on every run, and mostly stays when lines are added.
    sample = remote if len(remote) <= MOST_ASKED else heapq.nsmallest(SAMPLE, remote, key=_hash)
    with ThreadPoolExecutor(SAMPLE) as pool:
        known = dict(zip(sample, pool.map(lambda url: asked(Remote(url, 0, UNASKED)), sample), strict=True))
    if len(sample) < len(remote):
        size = _rounded(sum(file.size for file in known.values()) / len(known))
        known = {url: Remote(url, size, UNASKED) for url in remote}
        notes.append(f"The sizes of the {len(remote):,} files in {location} are estimated from {SAMPLE} of them.")
    files = []
    for path, name in _names(lines).items():
        if file := known.get(path):
            files.append(Found(Remote(path, file.size, file.version), name, file.size, file.version, split_of(name)))
        elif os.path.isfile(path):
            files.append(single_file(path)._replace(name=name, split=split_of(name)))
        else:
            cure = "Correct the line, or set `base` to the folder or URL that the lines start from"
            raise InputError(location, f"names {path[:200]!r}, which is no file", cure)
    return files, notes


def _entries(location: str, base: str | None, exclude: Path) -> Iterator[tuple[str, str]]:
    """Yield each file's path with its line. A relative line starts from `base`, or else from the list's folder."""
    found, is_single = list_files(location, exclude)
    if not (found and is_single):
        raise InputError(location, "is no file", "Give `list` one file that has a path or URL on each line")
    text = b"".join(streams.chunks(streams.peek(Span(found[0].path), _AS_LINES)))
    folder = os.path.expanduser(base or os.path.dirname(urls.without_query(location)))
    for number, raw in enumerate(text.splitlines(), 1):
        if not (line := os.fsdecode(raw.strip()).removeprefix("./")) or line.startswith("#"):
            continue
        place = f"line {number}"
        if len(line) > _LONGEST_LINE or line.startswith(("{", "<")) or "\0" in line:
            raise InputError(location, "is no path or URL", "If the file is data, name it by `path`", place)
        if "://" in line:
            path = line
        else:
            path = f"{folder.rstrip('/')}/{line.lstrip('/')}" if "://" in folder else os.path.join(folder, line)
        if urls.has_credentials(path):
            raise InputError(location, "the URL holds credentials", urls.CREDENTIALS_CURE, place)
        if "://" in location and "://" in line and _scheme(line) not in (*_NETWORK_STORES, _scheme(folder)):
            problem = "a remote list names a store that may be on this machine"
            raise InputError(location, problem, "Use a local copy of the list", place)
        yield path, line


def _names(lines: dict[str, str]) -> dict[str, str]:
    """A relative line is its file's name. The others lose the folder that they all share."""
    plain = {path: urls.without_query(path) for path, line in lines.items() if path == line and _is_absolute(line)}
    shared = os.path.commonprefix(list(plain.values())).rfind("/") + 1  # noqa: RUF071, as it is cut at a slash
    names = {path: plain[path][shared:] if path in plain else line for path, line in lines.items()}
    names = {path: unquote(name.partition("?")[0]) if urls.is_web(path) else name for path, name in names.items()}
    counts = Counter(names.values())
    return {path: name if name and counts[name] == 1 else path for path, name in names.items()}


def _scheme(url: str) -> str:
    return url.partition("://")[0].lower()


def _is_absolute(line: str) -> bool:
    return "://" in line or line.startswith("/")


def _hash(url: str) -> tuple[int, str]:
    return zlib.crc32(os.fsencode(url)), url


def _rounded(size: float) -> int:
    """Round to a power of the root of two, so that another sample seldom gives other bundles."""
    return int(2 ** (round(2 * math.log2(max(size, 1))) / 2))
