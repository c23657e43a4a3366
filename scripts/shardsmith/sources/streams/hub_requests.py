"""Requests to the Hugging Face hub by the client of `huggingface_hub`, and their faults as messages.

That client is a session of requests before version 1, and of httpx or httpx2 since. Neither the library's words nor the
server's are passed on, as they may quote a token or a signed address. This is also why its `http_backoff`, which logs
the address, is not used.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from huggingface_hub import errors, get_session, get_token
from huggingface_hub.utils import hf_raise_for_status  # type: ignore[attr-defined]

from shardsmith.core.errors import InputError
from shardsmith.storage.outages import Patience, Server, is_untrusted

TIMEOUT = 60
"""Seconds without a byte."""
_STEP = 1 << 20
_TOKEN = "Check the name; a private or gated data set needs HF_TOKEN, of an account that has access"


class NotFoundError(Exception):
    """The data set is there, but not the path or the range."""


class BrokenOffError(Exception):
    """A reply has ended early."""


def endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def is_hub(address: str) -> bool:
    return urlsplit(address)[:2] == urlsplit(endpoint())[:2]


def _authorization(address: str) -> dict[str, str]:
    """The token goes to the hub alone. The client drops it on a redirect to another server."""
    token = get_token() if is_hub(address) else None
    return {"Authorization": f"Bearer {token}"} if token else {}


class Attempts:
    """The tries of one request."""

    def __init__(self, name: str) -> None:
        self._name, self._server = str(name), Server("the hub at", endpoint(), "HF_ENDPOINT")
        self.patience = Patience(self._name, self._server)

    @contextmanager
    def next(self) -> Iterator[None]:
        """A fault that may pass ends the block with a pause, after which the caller tries again."""
        try:
            yield
        except errors.OfflineModeIsEnabled:
            problem = "is on the hub, and HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set"
            raise InputError(self._name, problem, "Unset it, or give the path of a copy") from None
        except errors.RevisionNotFoundError:
            raise InputError(self._name, "the data set has no such revision", "Check what follows the @") from None
        except errors.GatedRepoError:
            cure = "Ask for access on its page, and set HF_TOKEN"
            raise InputError(self._name, "the data set is gated", cure) from None
        except errors.HfHubHTTPError as error:
            self._server.note_answer()
            self._answered(error.response)
        except Exception as error:
            self._failed(error)
        else:
            self._server.note_answer()

    def _answered(self, reply: Any) -> None:
        status = reply.status_code
        if status in (408, 429) or status >= 500:
            until = re.search(r"\bt=(\d+)", reply.headers.get("RateLimit", "")) if status == 429 else None
            pause = until[1] if until else reply.headers.get("Retry-After", "")
            return self.patience.wait(f"answers {status}", int(pause) if pause.isdecimal() else 0)
        if status == 416 or (status == 404 and reply.headers.get("X-Error-Code") in ("EntryNotFound", None)):
            raise NotFoundError from None
        refusal = "the hub has no such data set, or denies access" if status in (401, 403, 404) else "the hub refuses"
        raise InputError(self._name, f"{refusal} ({status})", _TOKEN) from None

    def _failed(self, error: Exception) -> None:
        """The errors of the three HTTP libraries share no class, and only one library need be installed."""
        kinds = {kind.__name__ for kind in type(error).__mro__}
        if is_untrusted(error):
            cure = "Name the certificates to trust in SSL_CERT_FILE, or before huggingface_hub 1 in REQUESTS_CA_BUNDLE"
            raise InputError(self._name, f"the hub at {self._server.host} gives no TLS connection", cure) from None
        # These are an address or a header that the library refuses, and a reply that is not JSON.
        if kinds & {"ValueError", "InvalidURL", "UnsupportedProtocol", "LocalProtocolError", "TooManyRedirects"}:
            raise InputError(self._name, "the hub cannot be asked", "Check HF_ENDPOINT and HF_TOKEN") from None
        if not kinds & {"RequestError", "RequestException", BrokenOffError.__name__}:
            raise error
        self.patience.wait("does not answer, or broke off")


def page(name: str, address: str, form: dict[str, str] | None = None) -> tuple[list[dict[str, Any]], str | None]:
    """The entries of a reply of the API, and the address of the next page.

    `HfApi` would wait for ever on a connection that stalls, and follow a mirror's links to the hub itself.
    """
    attempts = Attempts(name)
    while True:
        with attempts.next():
            method, headers = "POST" if form else "GET", _authorization(address)
            reply = get_session().request(method, address, data=form, headers=headers, timeout=TIMEOUT)
            hf_raise_for_status(reply)
            following = reply.links.get("next", {}).get("url")
            return reply.json(), following and f"{str(reply.url).partition('?')[0]}?{urlsplit(following).query}"


@contextmanager
def ranged(address: str, start: int, stop: int) -> Iterator[tuple[Any, Iterator[bytes]]]:
    """Yield the reply to a request for a range, after any redirects, and its body as it arrives.

    `HfFileSystem` would hold the range in memory, ask the hub anew for each range, and not say what version it read.
    """
    headers = {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity", **_authorization(address)}
    session: Any = get_session()
    if callable(session.stream):
        with session.stream("GET", address, headers=headers, timeout=TIMEOUT) as reply:
            yield reply, reply.iter_bytes(_STEP)
    else:
        with session.get(address, headers=headers, timeout=TIMEOUT, stream=True) as reply:
            yield reply, reply.iter_content(_STEP)
