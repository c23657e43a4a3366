"""Requests to the Hugging Face hub, with its standard settings, and their faults as messages.

Neither the library's words nor the server's are passed on, as they may quote a token or a signed address.
"""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests

from shardsmith.errors import InputError

ATTEMPTS = 8
FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 310
"""In seconds. The hub counts requests in windows of five minutes."""
_TIMEOUTS = 10, 60
_TOKEN = "Check the name; a private or gated data set needs HF_TOKEN, of an account that has access"
_REFUSALS = {
    "RevisionNotFound": ("the data set has no such revision", "Check what follows the @"),
    "GatedRepo": ("the data set is gated", "Ask for access on its page, and set HF_TOKEN"),
}
_own = threading.local()


class NotFoundError(Exception):
    """The data set is there, but not the path."""


class TransientError(Exception):
    def __init__(self, what: str, pause: float = 0) -> None:
        super().__init__(what, pause)
        self.what, self.pause = what, pause


class Attempts:
    """Within `next`, a fault that may pass ends in a pause, until there have been too many in a row."""

    def __init__(self, name: str) -> None:
        self._name, self._failures = str(name), 0

    def reset(self) -> None:
        self._failures = 0

    @contextmanager
    def next(self) -> Iterator[None]:
        try:
            yield
        except TransientError as error:
            self._pause(error.what, error.pause)
        except requests.exceptions.SSLError:
            self._pause("gives no TLS connection (REQUESTS_CA_BUNDLE names the certificates to trust)", 0)
        except ValueError:  # an address or a header that the library refuses, or an answer that is not JSON
            raise InputError(self._name, "the hub cannot be asked", "Check HF_ENDPOINT and HF_TOKEN") from None
        except requests.RequestException:
            self._pause("does not answer, or broke off", 0)

    def _pause(self, what: str, asked: float) -> None:
        self._failures += 1
        if self._failures >= ATTEMPTS:
            host = urlsplit(endpoint()).netloc.rpartition("@")[2]
            cure = "Run again when it is back; finished work is kept"
            raise InputError(self._name, f"the hub at {host} {what}", cure) from None
        time.sleep(min(max(asked, FIRST_PAUSE * 2 ** (self._failures - 1)), _LONGEST_PAUSE))


def endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def is_hub(address: str) -> bool:
    return urlsplit(address)[:2] == urlsplit(endpoint())[:2]


def send(address: str, headers: dict[str, str], form: dict[str, str] | None = None) -> requests.Response:
    """Follows no redirect. The token goes to the hub alone."""
    if getattr(_own, "process", None) != os.getpid():
        _own.session, _own.process = requests.Session(), os.getpid()
    session: requests.Session = _own.session
    return session.request(
        "POST" if form else "GET",
        address,
        data=form,
        headers=headers,
        auth=_bearer() if is_hub(address) else None,
        stream=True,
        allow_redirects=False,
        timeout=_TIMEOUTS,
    )


def _bearer() -> Any:
    if not (token := os.environ.get("HF_TOKEN", "").strip()):
        from huggingface_hub import get_token

        token = get_token() or ""

    def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {token}"
        return request

    return sign if token else None


def check(name: str, answer: requests.Response) -> None:
    status, code = answer.status_code, answer.headers.get("X-Error-Code", "")
    if status in (200, 206):
        return
    answer.close()
    if status in (408, 429) or status >= 500:
        until = re.search(r"\bt=(\d+)", answer.headers.get("RateLimit", "")) if status == 429 else None
        pause = until[1] if until else answer.headers.get("Retry-After", "")
        raise TransientError(f"answers {status}", int(pause) if pause.isdecimal() else 0)
    if status == 404 and code in ("EntryNotFound", ""):
        raise NotFoundError
    refusal = "the hub has no such data set, or denies access" if status in (401, 403, 404) else "the hub refuses"
    raise InputError(str(name), *_REFUSALS.get(code, (f"{refusal} ({status})", _TOKEN)))


def page(name: str, address: str, form: dict[str, str] | None = None) -> tuple[list[dict[str, Any]], str | None]:
    """The entries of an answer of the API, and the address of the next page."""
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "on", "yes", "true"):
        raise InputError(name, "is on the hub, and HF_HUB_OFFLINE is set", "Unset it, or give the path of a copy")
    attempts = Attempts(name)
    while True:
        with attempts.next():
            answer = send(address, {}, form)
            if answer.is_redirect:  # the data set has been renamed
                answer.close()
                answer = send(urljoin(address, answer.headers["Location"]), {}, form)
            check(name, answer)
            following = answer.links.get("next", {}).get("url")
            # A mirror passes on the links of the hub itself.
            return answer.json(), following and f"{answer.url.partition('?')[0]}?{urlsplit(following).query}"
