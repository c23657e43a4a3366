"""The cache within an output: a folder per rule, and in it each job's files, named by the job's id.

An id is the fingerprint of all that the job depends on. A change thus asks for another file, and Snakemake runs the
job that makes it, whatever it remembers of earlier runs.
"""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from shardsmith.core import cleanup, serial
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import DRAFT, WORK, stamp_of, write_whole
from shardsmith.dataset.publish import has_leftovers, refuse_foreign
from shardsmith.dataset.stamps import Checker, Stamps
from shardsmith.engine.rules import RECEIPTS, RULES
from shardsmith.storage.locations import at

VERSION = 3
"""Raise it when all jobs leave other files than before, so that no older cache is used."""
DIGESTS = "digests"
"""The folder of the records of checksums, one for each job or task."""
_NOTES = (
    *("costs", "dependencies", "drops", "families", "lines", "origins"),
    *("page", "rejected", "samples", "tables", "vocabulary"),
)
"""The folders of what tasks leave beside their results."""
_TRIALS = "trials"
"""The folder of what the user's code returned when the latest run was planned."""
_LOG = re.compile(rf"({cleanup.BY_ID.pattern}|(?P<rule>\w+)\.(?P=rule))\.log", re.DOTALL)


@dataclass
class Receipt:
    """Vouches for the files that a task or a job has written."""

    cached: dict[str, list[int]] = field(default_factory=dict)
    """The size and time of its files in the cache."""
    stamps: Stamps = field(default_factory=dict)
    """The stamps of the job's files in the data set."""
    publishes: bool = False
    """Whether it also vouches that nothing is left of a later run that did not finish."""
    tasks: list[str] = field(default_factory=list)
    """The ids of a job's tasks."""


class Cache:
    def __init__(self, destination: str) -> None:
        self.destination = destination
        self.storage = at(destination)
        self.output = self.storage.folder
        self.root = self.output / WORK / "cache"
        self._receipts: dict[str, Receipt | None] = {}
        self._checker = Checker(self.storage)
        self._trials: dict[str, bytes] = {}

    def refuse_foreign(self) -> None:
        for path in self.output / WORK, self.output, *self.output.parents:
            if os.path.lexists(path) and not path.is_dir():
                raise ShardsmithError(f"{path}: is not a folder, so the output cannot go there. Choose another output.")
        cleanup.refuse_linked_state(self.output)
        refuse_foreign(self.storage, is_workflow=True)

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    @cached_property
    def _latest(self) -> dict[str, tuple[int, str]]:
        """By job, its last attempt and the name of that receipt, as they were when this was first asked."""
        latest: dict[str, tuple[int, str]] = {}
        for name in _names(self.root / RECEIPTS):
            id, _, attempt = name.split(".")[0].partition("-")
            if attempt.isdecimal():
                latest[id] = max((int(attempt), name), latest.get(id, (0, name)))
        return latest

    def with_attempt(self, id: str) -> str:
        """Snakemake sees a job's receipt, not its files. If one is gone or changed, we ask for a new receipt."""
        attempt, name = self._latest.get(id, (0, None))
        return f"{id}-{attempt + bool(name and not self._stands(name))}"

    def has_receipt(self, id: str) -> bool:
        """Return whether the job has finished. The id is one from `with_attempt`."""
        job, _, attempt = id.partition("-")
        return job in self._latest and self._latest[job][0] == int(attempt)

    def earlier_batches(self, task: str) -> list[list[str]]:
        """The tasks of each finished job that began with this one."""
        return self._batches.get(task, [])

    @cached_property
    def _batches(self) -> dict[str, list[list[str]]]:
        found: dict[str, list[list[str]]] = {}
        for _, name in sorted(self._latest.values()):
            if (receipt := self._receipt(name)) and receipt.tasks:
                found.setdefault(receipt.tasks[0], []).append(receipt.tasks)
        return found

    def names_in(self, folder: str) -> set[str]:
        return set(_names(self.root / folder))

    def _receipt(self, name: str) -> Receipt | None:
        if name not in self._receipts:
            self._receipts[name] = None
            with suppress(OSError, ValueError, TypeError):
                if isinstance(receipt := serial.loads((self.root / RECEIPTS / name).read_bytes()), Receipt):
                    self._receipts[name] = receipt
        return self._receipts[name]

    def _stands(self, name: str) -> bool:
        if (receipt := self._receipt(name)) is None:
            return False
        if receipt.stamps:
            self.storage.survey()
        return self.holds(receipt) and not (receipt.publishes and has_leftovers(self.storage))

    def holds(self, receipt: Receipt) -> bool:
        is_cached = all(_is_unchanged(self.path(name), *stamp) for name, stamp in receipt.cached.items())
        return is_cached and self._checker.hold(receipt.stamps)

    def stamps(self, names: Iterable[str]) -> dict[str, list[int]]:
        return {name: stamp_of(self.path(name)) for name in names}

    def trial(self, id: str) -> bytes:
        """Return what this plan or the latest run has kept under the id. It is empty if there is nothing."""
        with suppress(OSError):
            return self._trials.get(id) or (self.root / _TRIALS / id).read_bytes()
        return b""

    def keep_trial(self, id: str, content: bytes) -> None:
        """Nothing is written before `save_trials`, which a dry run does not call."""
        self._trials[id] = content

    def save_trials(self) -> None:
        """Replace the stored trials with those of this plan. The caller holds the output's lock."""
        forget_trials(self.root)
        for id, content in self._trials.items():
            write_whole(self.root / _TRIALS / id, content, self.output)

    def prune(self, live: Collection[str], keeps_results: bool = False) -> None:
        """Remove all drafts and, unless `keeps_results`, what belongs to no job or task of the finished run."""
        cleanup.remove_drafts(self.output)
        if keeps_results:
            return
        live, found = {*live, *map(without_attempt, live)}, cleanup.listed(self.output / WORK / "logs", _LOG)
        if live:  # The trials belong to the plan, not to a job.
            live.update(_names(self.root / _TRIALS))
        for folder in folders():
            found += cleanup.listed(self.root / folder, cleanup.BY_ID) + cleanup.listed(self.root / folder, DRAFT)
        cleanup.remove(path for path in found if path.name.split(".")[0] not in live)


def forget_trials(root: Path) -> None:
    cleanup.remove(cleanup.listed(root / _TRIALS, cleanup.BY_ID))


def folders() -> list[str]:
    """Return all that we make in the cache. Any other folder there is the user's."""
    return [*RULES, DIGESTS, RECEIPTS, _TRIALS, *_NOTES]


def job_id(rule: str, spec: object) -> str:
    return serial.fingerprint(VERSION, rule, RULES[rule].version, spec)


def without_attempt(id: str) -> str:
    return id.partition("-")[0]


def _is_unchanged(path: str, size: int, time: int) -> bool:
    """A copied cache has other times. They count only for a shard that the data set shares, and so can change."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return False
    is_shared = status.st_nlink > 1 and path.endswith((".npz", ".npy"))
    return status.st_size == size and (status.st_mtime_ns == time or not is_shared)


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
