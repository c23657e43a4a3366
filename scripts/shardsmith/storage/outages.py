"""Waiting for a server that is down or overloaded. Cheap to import.

A server that is down looks just like a wrong address. So we wait long only for an endpoint that has answered before,
in this process or in the one that gave it its work.
"""

import math
import os
import random
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from shardsmith.core.errors import ShardsmithError, TransientError

VARIABLE = "SHARDSMITH_PATIENCE"
# All times are in seconds.
PATIENCE = 300.0
FIRST_CONTACT = 8.0
"""The patience with an endpoint that has never answered."""
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 10.0
QUIET = 2.0
"""A fault that passes within this time is not mentioned."""
_REMINDER = 60.0
_LONGEST_ASKED, _MOST_ASKED = 310.0, 7
"""How long and how often a server may ask us to wait, on top of the patience. The hub's rate limit lasts 5 minutes."""

_answered: set[str] = set()
_announced: dict[str, float] = {}
_were_reached = False


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


_announce: Callable[[str], object] = _say


def announce_by(say: Callable[[str], object]) -> None:
    """Send the line that says that we are waiting elsewhere than to standard error."""
    global _announce
    _announce = say


def assume_reached() -> None:
    """Wait in full for every server from now on, since the process that gave us our work has reached them."""
    global _were_reached
    _were_reached = True


def enter_job(say: Callable[[str], object]) -> None:
    assume_reached()
    announce_by(say)


class Server(NamedTuple):
    title: str
    """What comes before the host in a message, such as "the server"."""
    endpoint: str
    setting: str
    """The variable that names the endpoint."""
    attempts: int | None = None
    """The user's limit on the tries of a request. It replaces the default patience."""

    @property
    def host(self) -> str:
        return urlsplit(self.endpoint).netloc.rpartition("@")[2]

    def note_answer(self) -> None:
        _answered.add(self.endpoint)

    def has_answered(self) -> bool:
        return _were_reached or self.endpoint in _answered


class Patience:
    """Pauses between the tries of one request, and gives up when they have failed for too long."""

    def __init__(self, name: str, server: Server) -> None:
        self._name, self._server, self._chosen = name, server, _chosen_patience()
        self._failures, self._since, self._granted = 0, 0.0, 0.0
        self._has_progressed = False

    def note_progress(self) -> None:
        """Start afresh, as some bytes have arrived."""
        self._failures, self._granted, self._has_progressed = 0, 0.0, True
        self._server.note_answer()

    def wait(self, problem: str, asked: float = 0) -> None:
        """Pause after a failed try, for at least the seconds that the server has `asked`, or raise `TransientError`."""
        if self._has_progressed:  # a download that is getting on is resumed at once
            self._has_progressed = False
            return
        server, now = self._server, time.monotonic()
        if not self._failures:
            self._since = now
        self._failures += 1
        asked = min(asked, _LONGEST_ASKED)
        if self._chosen is None and self._failures <= _MOST_ASKED:
            self._granted += asked
        fault, limit = f"{server.title} {server.host} {problem}", self._limit() + self._granted
        left = self._since + limit - now
        if left > 0 and self._failures < (server.attempts or math.inf):
            backoff = min(FIRST_PAUSE * 2 ** min(self._failures - 1, 20), LONGEST_PAUSE)
            pause = min(left, max(asked, backoff * _jitter()))
            if now + pause - self._since >= QUIET and now >= _announced.get(server.endpoint, now):
                _announced[server.endpoint] = now + _REMINDER
                extent = f"{server.attempts} tries" if math.isinf(limit) else f"{limit:.0f} s ({VARIABLE})"
                _announce(f"Waiting: {fault}. We keep trying for up to {extent}.")
            if not _exiting().wait(pause):
                return
        cure = "Run again when it is back; finished work is kept"
        if not server.has_answered():
            cure = f"Check {server.setting} and the network; if the server is only down, {VARIABLE}=600 waits for it"
        raise TransientError(f"{self._name}: {fault}. {cure}.") from None

    def _limit(self) -> float:
        if self._chosen is not None:
            return self._chosen
        if self._server.attempts:
            return math.inf
        return PATIENCE if self._server.has_answered() else FIRST_CONTACT


def _chosen_patience() -> float | None:
    if not (text := os.environ.get(VARIABLE)):
        return None
    with suppress(ValueError):
        if 0 <= (seconds := float(text)) < math.inf:
            return seconds
    raise ShardsmithError(f"{VARIABLE} is {text!r}. Set it to the seconds to wait for a server, such as 600.")


def _jitter() -> float:
    """Keeps jobs from returning all at once, and leaves the trainer's own random numbers alone."""
    return random.SystemRandom().uniform(0.5, 1)


@cache
def _exiting() -> threading.Event:
    """An event that is set when Python exits, so that Ctrl-C is not held up by threads that wait for a server."""
    event = threading.Event()
    try:
        # Functions of `atexit` run only after all threads have ended. `concurrent.futures` uses this hook too.
        threading._register_atexit(event.set)  # type: ignore[attr-defined]
    except RuntimeError:  # the exit has begun
        event.set()
    return event


def is_untrusted(error: BaseException | None) -> bool:
    """Whether a library's error stems from a certificate that is not trusted, which waiting does not cure."""
    import ssl

    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
