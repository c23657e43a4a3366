"""Requests to web servers by `requests`, and their faults as messages.

Neither the library's words nor the server's are passed on, as they may quote the signed address of a redirect.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast
from urllib.parse import urlsplit

import requests
import urllib3

from shardsmith import __version__
from shardsmith.core.errors import InputError
from shardsmith.sources.streams.compression import DamagedError, decompress
from shardsmith.storage.outages import Patience, Server, is_untrusted

TIMEOUT = 60
"""Seconds without a byte."""
STEP = 256 << 10
_HEADERS = {"Accept-Encoding": "identity", "User-Agent": f"shardsmith/{__version__}"}
_local = threading.local()


class BrokenOffError(Exception):
    """A reply has ended early."""


def get(url: str, start: int = 0, stop: int | None = None) -> requests.Response:
    """Return the reply before its body has arrived. Without a `stop`, it is for the whole file."""
    if getattr(_local, "process", None) != os.getpid():  # Neither threads nor forks can share a session.
        _local.process, _local.session = os.getpid(), requests.Session()
    headers = _HEADERS | ({"Range": f"bytes={start}-{stop - 1}"} if stop else {})
    reply: requests.Response = _local.session.get(url, headers=headers, stream=True, timeout=TIMEOUT)
    if reply.status_code not in (200, 206) and not (stop and reply.status_code == 416):
        reply.close()
        raise requests.HTTPError(response=reply)
    if is_encoded(reply) and reply.headers["Content-Encoding"].lower() not in urllib3.HTTPResponse.CONTENT_DECODERS:
        reply.close()
        raise InputError(url, "is sent in a Content-Encoding that cannot be read", "Download it and give its path")
    return reply


def body(reply: requests.Response) -> Iterator[bytes]:
    """Yield the content, with any Content-Encoding undone."""
    if reply.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip"):
        yield from _gunzipped(reply)
    else:
        yield from reply.iter_content(STEP)
    if reply.raw.length_remaining:  # urllib3 checks this itself only from version 2 on.
        raise BrokenOffError


def _gunzipped(reply: requests.Response) -> Iterator[bytes]:
    """urllib3 would take a gzip stream that is cut short for a whole one."""
    try:
        yield from decompress("gzip", cast(BinaryIO, reply.raw), STEP)
    except urllib3.exceptions.HTTPError as error:
        raise BrokenOffError from error
    except DamagedError as error:
        if isinstance(error.__cause__, EOFError):
            raise BrokenOffError from error
        raise requests.exceptions.ContentDecodingError from error


def is_encoded(reply: requests.Response) -> bool:
    """Return whether the server has compressed the file for the way. Lengths and ranges are then not the file's."""
    # S3 keeps `aws-chunked` from the upload, and some servers name a charset here. Neither changes the bytes.
    return reply.headers.get("Content-Encoding", "").lower() not in ("", "identity", "none", "aws-chunked", "utf-8")


def size_of(reply: requests.Response) -> int | None:
    """Return the size of the whole file, if the reply states it."""
    is_range = reply.status_code == 206
    size = reply.headers.get("Content-Range" if is_range else "Content-Length", "").rpartition("/")[2]
    return int(size) if size.isdecimal() and not is_encoded(reply) else None


def version_of(reply: requests.Response) -> str:
    """Return the ETag, or else the time of the last change. It is empty if the server gives neither."""
    tag = reply.headers.get("ETag", "").removeprefix("W/").strip('"[')
    return tag or reply.headers.get("Last-Modified", "")


class Attempts:
    """The tries of one request."""

    def __init__(self, url: str) -> None:
        self._url, self._server = str(url), Server("the server", "://".join(urlsplit(url)[:2]), "the URL")
        self.patience = Patience(self._url, self._server)

    @contextmanager
    def next(self) -> Iterator[None]:
        """A fault that may pass ends the block with a pause, after which the caller tries again."""
        try:
            yield
        except requests.HTTPError as error:
            assert error.response is not None
            self._server.note_answer()
            self._answered(error.response)
        except (requests.TooManyRedirects, requests.exceptions.ContentDecodingError, ValueError) as error:
            problem = f"cannot be fetched ({type(error).__name__})"
            raise InputError(self._url, problem, "Check the URL, or download the file and give its path") from None
        except (requests.RequestException, BrokenOffError) as error:
            if is_untrusted(error):
                cure = "Name the certificates to trust in REQUESTS_CA_BUNDLE"
                raise InputError(self._url, "the server's certificate is not trusted", cure) from None
            self.patience.wait("does not answer, or broke off")
        else:
            self._server.note_answer()

    def _answered(self, reply: requests.Response) -> None:
        status = reply.status_code
        if status in (408, 429) or status >= 500:
            pause = reply.headers.get("Retry-After", "")
            return self.patience.wait(f"answers {status}", int(pause) if pause.isdecimal() else 0)
        if status in (404, 410):
            raise InputError(self._url, f"the server has no such file ({status})", "Check the URL") from None
        cure = "Check the URL. If the server needs a login, put that in ~/.netrc"
        raise InputError(self._url, f"the server refuses ({status})", cure) from None
