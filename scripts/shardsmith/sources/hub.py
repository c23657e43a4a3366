"""Data sets on the Hugging Face hub as a store of inputs: hf://datasets/owner/name[@revision]/path.

A file's version is the hash of its content rather than a commit, so a new commit costs only the files that it changes.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urljoin

from shardsmith.errors import ShardsmithError
from shardsmith.sources import hub_requests
from shardsmith.sources.base import Remote
from shardsmith.sources.hub_requests import Attempts, NotFoundError, TransientError, endpoint
from shardsmith.sources.stores import changed

_URL = re.compile(
    r"(?i:hf)://(datasets/([\w.-]+/[\w.-]+)(?:@(refs/(?:convert/[\w.-]+|pr/\d+)|[^/]+))?)(?:/(.*))?",
    re.ASCII | re.DOTALL,
)
_STEP = 1 << 20
_MOST_REDIRECTS = 10
_REMEMBERED = 64
_locations: dict[tuple[str, str], str] = {}
"""Where the hub has sent us for a file's bytes. It limits requests, and the servers that it sends us to do not."""


class _Place(NamedTuple):
    root: str
    repository: str
    revision: str
    """Quoted for a URL."""
    path: str

    def api(self, call: str) -> str:
        return f"{endpoint()}/api/datasets/{self.repository}/{call}/{self.revision}"


def _place(url: str) -> _Place:
    if not (match := _URL.fullmatch(url)):
        raise ShardsmithError(
            "An hf:// input does not name a data set. Write it as hf://datasets/owner/name, "
            "followed by @revision and /path as needed."
        )
    return _Place(f"hf://{match[1]}/", match[2], quote(unquote(match[3] or "main"), safe=""), match[4] or "")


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
    while start < stop:
        with attempts.next(), _range(file, start, stop) as answer:
            # A server may ignore the range, and send all.
            position = start if answer.status_code == 206 else 0
            for chunk in answer.iter_content(_STEP):
                wanted, position = chunk[max(0, start - position) : stop - position], position + len(chunk)
                if wanted:
                    start += len(wanted)
                    attempts.reset()
                    yield wanted
                if position > stop:
                    break
            if start < stop:
                raise TransientError("breaks off")


def _range(file: Remote, start: int, stop: int) -> Any:
    headers, key = {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}, (str(file), file.version)
    if address := _locations.pop(key, None):
        answer = hub_requests.send(address, headers)
        if answer.status_code == 206:
            _locations[key] = address
            return answer
        answer.close()  # the address has expired
    place = _place(file)
    address = f"{endpoint()}/datasets/{place.repository}/resolve/{place.revision}/{quote(place.path)}"
    answer, version = hub_requests.send(address, headers), None
    for _ in range(_MOST_REDIRECTS):
        version = version or answer.headers.get("X-Linked-Etag")
        if not answer.is_redirect or (version and _bare(version) != file.version):
            break
        address = urljoin(address, answer.headers["Location"])
        answer.close()
        answer = hub_requests.send(address, headers)
    try:
        if answer.status_code == 416 or (version and _bare(version) != file.version):
            raise NotFoundError
        hub_requests.check(file, answer)
        if _bare(version or answer.headers.get("ETag", "")) != file.version:
            raise NotFoundError
    except NotFoundError:
        answer.close()
        raise changed(file) from None
    if version and not hub_requests.is_hub(address):
        if len(_locations) >= _REMEMBERED:
            _locations.clear()
        _locations[key] = address
    return answer


def _bare(etag: str) -> str:
    return etag.removeprefix("W/").strip('"')
