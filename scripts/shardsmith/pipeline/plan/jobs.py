"""The table of a run's jobs, from which the rules take their inputs and parameters."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from shardsmith.core import serial
from shardsmith.pipeline.cache import Cache
from shardsmith.pipeline.rules import STEPS
from shardsmith.pipeline.specs import Listing, RunTasks
from shardsmith.pipeline.tasks import Task


class Job(NamedTuple):
    step: str
    id: str
    spec: Any
    """One of the types of `pipeline.specs`."""
    inputs: list[str]
    weight: int = 0
    """The bytes of uncompressed input that it stands for. It sizes the job, and is no part of its id."""
    labels: Sequence[str] = ()
    """Its file, split and format, as far as it has them."""

    @property
    def name(self) -> str:
        """The value of the rule's wildcard, which Snakemake shows in its log and its graph."""
        return ".".join([self.id, *self.labels])

    def file(self, key: str = "main") -> str:
        """The name of one of its outputs within the cache. Specs hold such names, so that an output can be moved."""
        return STEPS[self.step].outputs[key].format(id=self.name)

    @property
    def stems(self) -> list[str]:
        """What the names of each task's files start with."""
        return [f"{self.step}/{id}" for id in self.spec.tasks] if isinstance(self.spec, RunTasks) else []


class Jobs:
    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.by_id: dict[str, Job] = {}
        self.task_ids: list[str] = []

    def add(
        self,
        step: str,
        spec: Any,
        inputs: Iterable[str] = (),
        id: str | None = None,
        weight: int = 0,
        labels: Sequence[str] = (),
    ) -> Job:
        id = id or self.id_of(step, spec)
        return self.by_id.setdefault(id, Job(step, id, spec, list(dict.fromkeys(inputs)), weight, labels))

    def add_tasks(self, step: str, tasks: list[Task], inputs: Iterable[str], weight: int, labels: Sequence[str]) -> Job:
        """One job for all of them. A task's id does not depend on which others share its job."""
        by_id = {serial.fingerprint(step, STEPS[step].version, task): task for task in tasks}
        self.task_ids += by_id
        id = self.id_of(step, [list(by_id), labels])
        return self.add(step, RunTasks(by_id, self.cache.has_receipt(id)), inputs, id, weight, labels)

    def id_of(self, step: str, spec: Any) -> str:
        id = serial.fingerprint(step, STEPS[step].version, spec)
        return self.cache.with_attempt(id) if STEPS[step].has_receipt else id

    def listing(self, items: list[Any], inputs: Iterable[str] = ()) -> str:
        """A file with a long list. It keeps commands short, and lets m jobs wait for n others with m + n edges."""
        return self.add("listing", Listing(items), inputs).file()

    def items(self, listing: str) -> str:
        return serial.dumps(self.by_id[listing].spec.items)

    def message(self, id: str) -> str:
        """All that a job's process is told."""
        job = self.by_id[id]
        return serial.dumps({"step": job.step, "name": job.name, "output": self.cache.destination, "spec": job.spec})
