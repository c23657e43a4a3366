"""Data sets on the Hugging Face hub as a store of inputs: hf://datasets/owner/name[@revision]/path.

A file's version is the hash of its content rather than a commit, so a new commit costs only the files that it changes.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from huggingface_hub import hf_hub_url
from huggingface_hub.utils import hf_raise_for_status  # type: ignore[attr-defined]

from shardsmith.core.errors import ShardsmithError
from shardsmith.sources.base import Remote
from shardsmith.sources.streams import hub_requests
from shardsmith.sources.streams.hub_requests import Attempts, BrokenOffError, NotFoundError, endpoint
from shardsmith.sources.streams.stores import changed

_URL = re.compile(
    r"(?i:hf)://(datasets/([\w.-]+/[\w.-]+)(?:@(refs/(?:convert/[\w.-]+|pr/\d+)|[^/]+))?)(?:/(.*))?",
    re.ASCII | re.DOTALL,
)
_REMEMBERED = 64
_locations: dict[tuple[str, str], str] = {}
"""Where the hub has sent us for a file's bytes. It limits requests, and the servers that it sends us to do not."""


class _Place(NamedTuple):
    root: str
    repository: str
    revision: str
    path: str

    def api(self, call: str) -> str:
        return f"{endpoint()}/api/datasets/{self.repository}/{call}/{quote(self.revision, safe='')}"


def _place(url: str) -> _Place:
    if not (match := _URL.fullmatch(url)):
        raise ShardsmithError(
            "An hf:// input does not name a data set. Write it as hf://datasets/owner/name, "
            "followed by @revision and /path as needed."
        )
    return _Place(f"hf://{match[1]}/", match[2], unquote(match[3] or "main"), match[4] or "")


def normal(url: str) -> tuple[str, str]:
    place = _place(url)
    return place.root, place.path


def stat(url: str) -> Remote | None:
    place = _place(url)
    try:
        entries, _ = hub_requests.page(url, place.api("paths-info"), {"paths": place.path})
    except NotFoundError:
        return None
    return next(_files(place, entries), None)


def listing(folder: str, start: str) -> Iterator[Remote]:
    place = _place(folder)
    address: str | None = (
        f"{place.api('tree')}/{quote(place.path.rstrip('/'), safe='')}".rstrip("/") + "?recursive=true"
    )
    try:
        while address:
            entries, address = hub_requests.page(folder, address)
            yield from _files(place, entries)
    except NotFoundError:
        return


def _files(place: _Place, entries: list[dict[str, Any]]) -> Iterator[Remote]:
    for entry in entries:
        if entry["type"] == "file":
            yield Remote(place.root + entry["path"], entry["size"], (entry.get("lfs") or entry)["oid"])


def chunks(file: Remote, start: int, stop: int) -> Iterator[bytes]:
    """A range by one request, resumed if it breaks off."""
    attempts = Attempts(file)
    try:
        while start < stop:
            with attempts.next(), _range(file, start, stop) as (position, body):
                for chunk in body:
                    wanted, position = chunk[max(0, start - position) : stop - position], position + len(chunk)
                    if wanted:
                        start += len(wanted)
                        attempts.patience.note_progress()
                        yield wanted
                    if position > stop:
                        break
                if start < stop:
                    raise BrokenOffError
    except NotFoundError:
        raise changed(file) from None


@contextmanager
def _range(file: Remote, start: int, stop: int) -> Iterator[tuple[int, Iterator[bytes]]]:
    """Yield the position at which the bytes start, which is 0 if the server ignores the range, and the bytes."""
    key = str(file), file.version
    if address := _locations.pop(key, None):
        with hub_requests.ranged(address, start, stop) as (reply, body):
            if reply.status_code == 206:  # or else the address has expired
                _locations[key] = address
                yield start, body
                return
    place = _place(file)
    address = hf_hub_url(
        place.repository, place.path, repo_type="dataset", revision=place.revision, endpoint=endpoint()
    )
    with hub_requests.ranged(address, start, stop) as (reply, body):
        hf_raise_for_status(reply)
        # The version of a large file is named by the hub's redirect, not by the server that has its bytes.
        linked = next(filter(None, (own.headers.get("X-Linked-Etag") for own in (*reply.history, reply))), None)
        if (linked or reply.headers.get("ETag", "")).removeprefix("W/").strip('"') != file.version:
            raise NotFoundError
        if linked and not hub_requests.is_hub(str(reply.url)):
            if len(_locations) >= _REMEMBERED:
                _locations.clear()
            _locations[key] = str(reply.url)
        yield start if reply.status_code == 206 else 0, body
