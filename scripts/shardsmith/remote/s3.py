"""Objects in S3, by their URLs. Every fault is an `S3Error`. The library is imported at the first request."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from shardsmith.remote.client import Missing, connected
from shardsmith.remote.seekable import Seekable
from shardsmith.remote.urls import SCHEME, parse

_CHECKSUM = "shardsmith-sha256"
_STEP = 1 << 20
_RESUMPTIONS = 4
"""How often a download may break off without getting any further."""
ONE_REQUEST, PART = 1 << 30, 64 << 20
"""A file larger than the first is uploaded in parts of at least the second."""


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
    with suppress(Missing), connected(url) as s3:
        answer = s3.head_object(**_place(url))
        notes = {name.lower(): value for name, value in answer["Metadata"].items()}
        return Object(url, answer["ContentLength"], _etag(answer)), notes.get(_CHECKSUM)
    return None, None


def listing(prefix: str) -> Iterator[Object]:
    """All objects whose URLs start with `prefix`, but for the markers of folders."""
    bucket, key = parse(prefix)
    with connected(prefix) as s3:
        for page in s3.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=key):
            for entry in page.get("Contents", ()):
                if not entry["Key"].endswith("/"):
                    yield Object(f"{SCHEME}{bucket}/{entry['Key']}", entry["Size"], _etag(entry))


def chunks(source: Object, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    """A range by one request, resumed if it breaks off. An object that has changed is an error."""
    from botocore.exceptions import HTTPClientError, IncompleteReadError

    stop, failures = source.size if stop is None else min(stop, source.size), 0
    with connected(source.url) as s3:
        while start < stop:
            answer = s3.get_object(**_place(source.url), Range=f"bytes={start}-{stop - 1}", IfMatch=f'"{source.etag}"')
            try:
                with closing(answer["Body"]) as body:
                    while chunk := body.read(_STEP):
                        start, failures = start + len(chunk), 0
                        yield chunk
                if start != stop:
                    raise IncompleteReadError(actual_bytes=start, expected_bytes=stop)
            except (HTTPClientError, IncompleteReadError):
                failures += 1
                if failures > _RESUMPTIONS or start > stop:
                    raise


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


def upload(path: Path, url: str, sha256: str) -> Object:
    """The object appears whole or not at all."""
    size, place = path.stat().st_size, _place(url)
    kind = {"ContentType": "text/html; charset=utf-8"} if url.endswith(".html") else {}
    notes = {"Metadata": {_CHECKSUM: sha256}, **kind}
    with path.open("rb") as file, connected(url) as s3:
        if size <= ONE_REQUEST:
            return Object(url, size, _etag(s3.put_object(**place, **notes, Body=file)))
        place["UploadId"] = s3.create_multipart_upload(**place, **notes)["UploadId"]
        try:
            parts: list[dict[str, Any]] = []
            while content := file.read(max(PART, size // 9_999)):
                number = {"PartNumber": len(parts) + 1}
                parts.append({**number, "ETag": s3.upload_part(**place, **number, Body=content)["ETag"]})
            return Object(url, size, _etag(s3.complete_multipart_upload(**place, MultipartUpload={"Parts": parts})))
        except BaseException:
            with suppress(Exception):  # parts that are left behind are paid for
                s3.abort_multipart_upload(**place)
            raise


def write(url: str, content: bytes) -> Object:
    with connected(url) as s3:
        return Object(url, len(content), _etag(s3.put_object(**_place(url), Body=content)))


def delete(url: str) -> None:
    with suppress(Missing), connected(url) as s3:
        s3.delete_object(**_place(url))
