"""Web servers as a store of inputs. They list no folders, and are asked by GET alone, since many refuse HEAD."""

import re
from collections.abc import Iterator

from shardsmith.sources.base import Remote, is_one_piece
from shardsmith.sources.streams import web_copies, web_requests
from shardsmith.sources.streams.stores import changed
from shardsmith.sources.streams.web_requests import Attempts, BrokenOffError, size_of, version_of


def stat(url: str, wanted: int = 1024) -> Remote:
    """Return the file with up to `wanted` of its first bytes, which come with the same request."""
    attempts = Attempts(url)
    while True:
        with attempts.next():
            reply = web_requests.get(url, 0, wanted)
            if reply.status_code == 200:
                file = web_copies.started(url, reply)
                break
            with reply:
                size, version = size_of(reply), version_of(reply)
                # Ranges are safe only if each reply says which version it is of. An empty file has none.
                if reply.status_code == 206 and size is not None and version:
                    return Remote(url, size, version, b"".join(web_requests.body(reply)))
            file = web_copies.started(url, None, size if reply.status_code == 206 else None)
            break
    return Remote(url, file.size, file.version, b"".join(web_copies.chunks(file, 0, min(wanted, file.size))))


def chunks(file: Remote, start: int, stop: int) -> Iterator[bytes]:
    """Yield a range by one request, which is resumed if it breaks off."""
    if is_one_piece(file.version):
        yield from web_copies.chunks(file, start, stop)
        return
    attempts = Attempts(file)
    while start < stop:
        with attempts.next(), web_requests.get(str(file), start, stop) as reply:
            if (size_of(reply), version_of(reply)) != (file.size, file.version):
                raise changed(file)
            sent = re.match(r"bytes (\d+)-", reply.headers.get("Content-Range", ""))
            position = int(sent[1]) if sent else 0  # A cache on the way may ignore the range.
            if position > start:
                raise BrokenOffError
            for chunk in web_requests.body(reply):
                wanted, position = chunk[max(0, start - position) : stop - position], position + len(chunk)
                if wanted:
                    start += len(wanted)
                    attempts.patience.note_progress()
                    yield wanted
                if position >= stop and not sent:
                    break
            if start < stop:
                raise BrokenOffError
