"""S3 as a store of inputs. An object's version is its ETag, which the server checks at each request."""

from collections.abc import Iterator

from shardsmith.core import urls
from shardsmith.sources.base import Remote
from shardsmith.sources.streams.stores import changed
from shardsmith.storage import s3
from shardsmith.storage.client import Missing


def normal(url: str) -> tuple[str, str]:
    bucket, key = urls.parse(url)
    return f"{urls.SCHEME}{bucket}/", key


def stat(url: str) -> Remote | None:
    found = s3.stat(url)
    return Remote(*found) if found else None


def listing(folder: str, start: str) -> Iterator[Remote]:
    """Hadoop marks a folder with an empty object."""
    return (Remote(*found) for found in s3.listing(folder + start) if not found.url.endswith("_$folder$"))


def chunks(file: Remote, start: int, stop: int) -> Iterator[bytes]:
    try:
        yield from s3.chunks(s3.Object(str(file), file.size, file.version), start, stop)
    except Missing:
        raise changed(file) from None
