"""Objects in S3, by their URLs. The library is imported at the first request.

An outage that outlasts the waiting is a `TransientError`, and any other fault an `S3Error`.
"""

import base64
import hashlib
import io
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from shardsmith.core.urls import SCHEME, parse
from shardsmith.storage.client import (
    Attempts,
    ChecksumRequired,
    Denied,
    Missing,
    S3Error,
    Unexplained,
    client,
    missing_or_denied,
    request,
)
from shardsmith.storage.seekable import Seekable

_CHECKSUM = "shardsmith-sha256"
_STEP = 1 << 20
ONE_REQUEST, PART = 1 << 30, 64 << 20
"""A file larger than the first is uploaded in parts of at least the second."""
_DIRECTORY_BUCKETS = ("--x-s3", "--xa-s3")
"""How the names of S3 Express buckets and of their access points end."""
_wanting_md5: set[str] = set()
"""The buckets that have refused an upload without Content-MD5."""


class Object(NamedTuple):
    url: str
    size: int
    etag: str
    """Changes with the content."""


def _place(url: str) -> dict[str, str]:
    return dict(zip(("Bucket", "Key"), parse(url), strict=True))


def _etag(answer: dict[str, Any]) -> str:
    return str(answer["ETag"]).strip('"')


def stat(url: str) -> Object | None:
    return noted(url)[0] if parse(url)[1] else None


def noted(url: str) -> tuple[Object | None, str | None]:
    """The object, and the checksum that `upload` noted on it."""
    try:
        answer = request(url, "head_object", **_place(url))
    except Missing:
        return None, None
    except (Denied, Unexplained):
        # A reply to HEAD has no body to name its cause, and a missing key is "denied" to whoever may not list the whole
        # bucket. A listing either fails with the cause, or shows whether the key is there.
        try:
            is_there = any(parse(found.url) == parse(url) for found in listing(url))
        except Denied:
            raise missing_or_denied(url) from None
        if is_there:
            raise
        return None, None
    notes = {name.lower(): value for name, value in answer["Metadata"].items()}
    return Object(url, answer["ContentLength"], _etag(answer)), notes.get(_CHECKSUM)


def listing(prefix: str) -> Iterator[Object]:
    """All objects whose URLs start with `prefix`, but for the markers of folders. S3 Express gives them unsorted."""
    bucket, key = parse(prefix)
    # S3 Express lists only prefixes that end with a slash.
    query = {"Bucket": bucket, "Prefix": key[: key.rfind("/") + 1] if bucket.endswith(_DIRECTORY_BUCKETS) else key}
    while True:
        page = request(prefix, "list_objects_v2", **query)
        for entry in page.get("Contents", ()):
            if entry["Key"].startswith(key) and not entry["Key"].endswith("/"):
                yield Object(f"{SCHEME}{bucket}/{entry['Key']}", entry["Size"], _etag(entry))
        if not (page.get("IsTruncated") and page.get("NextContinuationToken")):
            return
        query["ContinuationToken"] = page["NextContinuationToken"]


def chunks(source: Object, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    """A range by one request, resumed if it breaks off. An object that has changed is an error."""
    from botocore.exceptions import IncompleteReadError

    url, attempts = source.url, Attempts(source.url)
    stop = source.size if stop is None else min(stop, source.size)
    try:
        while start < stop:
            with attempts.next() as s3:
                answer = s3.get_object(**_place(url), Range=f"bytes={start}-{stop - 1}", IfMatch=f'"{source.etag}"')
                with closing(answer["Body"]) as body:
                    if answer.get("ContentLength", 0) > stop - start:
                        raise S3Error(f"{url}: the server does not send the range that is asked for. Use another.")
                    while chunk := body.read(_STEP):
                        start += len(chunk)
                        attempts.patience.note_progress()
                        yield chunk
                if start != stop:
                    raise IncompleteReadError(actual_bytes=start, expected_bytes=stop)
    except Denied:
        raise missing_or_denied(url) from None


def read(url: str) -> bytes | None:
    """All of a small object, or None if there is none."""
    found = stat(url)
    return b"".join(chunks(found)) if found else None


class Reader(Seekable):
    """A file that can be sought. Each read is a request for just those bytes, so read much at a time."""

    def __init__(self, source: Object) -> None:
        super().__init__(source.size)
        self._source = source

    def readinto(self, buffer: Any) -> int:
        view, filled = memoryview(buffer).cast("B"), 0
        for chunk in chunks(self._source, self._position, self._position + len(view)):
            view[filled : filled + len(chunk)] = chunk
            filled += len(chunk)
        self._position += filled
        return filled

    def readall(self) -> bytes:
        return self.read(max(0, self._source.size - self._position)) or b""


def notes_for(url: str, sha256: str) -> dict[str, Any]:
    """The parameters that note its checksum and its type on a new object."""
    kind = {"ContentType": "text/html; charset=utf-8"} if url.endswith(".html") else {}
    return {"Metadata": {_CHECKSUM: sha256}, **kind}


def upload(path: Path, url: str, sha256: str) -> Object:
    """The object appears whole or not at all."""
    size, place = path.stat().st_size, _place(url)
    notes = notes_for(url, sha256)
    with path.open("rb") as file:
        if size <= ONE_REQUEST:
            return Object(url, size, _send(url, "put_object", file, **place, **notes))
        place["UploadId"] = request(url, "create_multipart_upload", **place, **notes)["UploadId"]
        try:
            parts: list[dict[str, Any]] = []
            while content := file.read(max(PART, size // 9_999)):
                number = {"PartNumber": len(parts) + 1}
                etag = _send(url, "upload_part", io.BytesIO(content), **place, **number)
                parts.append({**number, "ETag": f'"{etag}"'})
            answer = request(url, "complete_multipart_upload", **place, MultipartUpload={"Parts": parts})
            return Object(url, size, _etag(answer))
        except BaseException:
            with suppress(Exception):  # Parts that are left behind are paid for. One try, as the server may be down.
                client().abort_multipart_upload(**place)
            raise


def _send(url: str, operation: str, body: io.BufferedReader | io.BytesIO, **parameters: Any) -> str:
    """Upload a body and return its ETag. MD5 costs another pass, so only a bucket that demands it gets it."""
    if parameters["Bucket"] not in _wanting_md5:
        try:
            return _etag(request(url, operation, Body=body, **parameters))
        except ChecksumRequired:
            _wanting_md5.add(parameters["Bucket"])
    body.seek(0)
    md5 = hashlib.file_digest(body, lambda: hashlib.md5(usedforsecurity=False)).digest()
    return _etag(request(url, operation, Body=body, ContentMD5=base64.b64encode(md5).decode(), **parameters))


def write(url: str, content: bytes) -> Object:
    return Object(url, len(content), _send(url, "put_object", io.BytesIO(content), **_place(url)))


def delete(url: str) -> None:
    with suppress(Missing):
        request(url, "delete_object", **_place(url))
