"""The table of a run's jobs, from which the rules take their inputs and parameters."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from shardsmith.core import serial
from shardsmith.engine.batches import JOB_BYTES, LONG_JOB_BYTES, Load, Scheduling, batches
from shardsmith.engine.cache import Cache, job_id, without_attempt
from shardsmith.engine.resources import Resources
from shardsmith.engine.rules import LISTING, RULES, Rule
from shardsmith.engine.specs import Listing, RunTasks, Work
from shardsmith.engine.tasks import Task, result_file

_LARGEST_HELD = 300_000_000
"""The most bytes of input whose records a job holds in memory for a task's followers."""


class Job(NamedTuple):
    rule: str
    id: str
    spec: Any
    """A `Work`, `RunTasks`, or the `Listing` that the controller writes itself."""
    inputs: list[str]
    weight: int = 0
    """The bytes of uncompressed input that it stands for. It sizes the job, and is no part of its id."""
    labels: Sequence[str] = ()
    """Its file, split and format, as far as it has them."""
    resources: Resources = Resources()
    """The resources that the job's step has declared."""

    @property
    def name(self) -> str:
        """The value of the rule's wildcard, which Snakemake shows in its log and its graph."""
        return ".".join([self.id, *self.labels])

    def file(self, key: str = "main") -> str:
        """The name of one of its outputs within the cache. Specs hold such names, so that an output can be moved."""
        return RULES[self.rule].outputs[key].format(id=self.name)

    @property
    def task_count(self) -> int:
        return len(self.spec.tasks) if isinstance(self.spec, RunTasks) else 1


class TaskRequest(NamedTuple):
    """A task that needs a job."""

    task: Task
    inputs: list[str]
    weight: int
    file: str | None
    """Names its input file, for people."""
    kind: tuple[str, ...]
    """Its split, and its format if it has one. Only tasks of one kind share a job."""
    stream: str | None = None
    id: str | None = None
    """By default, the task's fingerprint."""


def task_id(rule: Rule, task: Task) -> str:
    return serial.fingerprint(rule.name, rule.version, task)


class TaskHandle(NamedTuple):
    """Where a task's result will be."""

    stem: str
    """Starts the names of its files."""
    receipt: str
    """The output of its job, for other jobs to wait for."""


class Jobs:
    def __init__(self, cache: Cache, scheduling: Scheduling, plugins: Mapping[str, str] | None = None) -> None:
        """`plugins` has the SHA-256 of each file that a job must load."""
        self.cache, self._scheduling, self._plugins = cache, scheduling, plugins
        self.by_id: dict[str, Job] = {}
        self._jobs_of_tasks: dict[str, Job] = {}
        """By the task's id."""
        self._leaders: dict[str, TaskRequest] = {}
        """The tasks that may have followers, by their stems."""
        self._resources = Resources()

    @contextmanager
    def asking_for(self, resources: Resources) -> Iterator[None]:
        """Give these resources to the jobs that are added within the block, but for those that the controller runs."""
        earlier, self._resources = self._resources, resources
        try:
            yield
        finally:
            self._resources = earlier

    @property
    def parallel_jobs(self) -> int:
        """How many jobs with the present resources one machine runs at once. Those that need a GPU take turns."""
        return 1 if self._resources.gpu else max(1, (self._scheduling.cores or 1) // self._resources.threads)

    @property
    def _slots(self) -> int | None:
        """Snakemake gives a job no more cores than there are."""
        slots, threads = self._scheduling.slots, self._resources.threads
        return slots and max(1, slots // min(threads, self._scheduling.cores or threads))

    def add(
        self,
        rule: Rule,
        spec: Work | RunTasks | Listing,
        inputs: Iterable[str] = (),
        id: str | None = None,
        weight: int = 0,
        labels: Sequence[str] = (),
    ) -> Job:
        id = id or self.id_of(rule, spec)
        resources = self._resources if rule.seconds else Resources()
        return self.by_id.setdefault(
            id, Job(rule.name, id, spec, list(dict.fromkeys(inputs)), weight, labels, resources)
        )

    def add_tasks(self, rule: Rule, wanted: list[TaskRequest]) -> list[TaskHandle]:
        """Share the tasks among jobs. A task's id does not depend on which others share its job."""
        ids = [request.id or task_id(rule, request.task) for request in wanted]
        finished, fresh = self.cache.names_in(rule.name), dict[str, TaskRequest]()
        kinds: dict[tuple[str, ...], list[Load]] = {}
        for id, request in zip(ids, wanted, strict=True):
            if id not in fresh and id not in self._jobs_of_tasks:  # Two sources may read one file alike.
                fresh[id] = request
                weight = 0 if result_file(id) in finished else request.weight
                kinds.setdefault(request.kind, []).append(Load(id, weight, request.stream))
        job_bytes = LONG_JOB_BYTES if rule.starts_slowly and self._scheduling.is_local else JOB_BYTES
        for loads in kinds.values():
            earlier = (batch for load in loads for batch in self.cache.earlier_batches(load.id))
            for batch in batches(loads, earlier, self._slots, job_bytes):
                self._jobs_of_tasks |= dict.fromkeys(batch, self._add_batch(rule, {id: fresh[id] for id in batch}))
        for id, request in fresh.items():
            if rule.follows:
                self._follow(f"{rule.name}/{id}", request)
            elif not (rule.runs_users_code or self._resources.declared) and request.weight <= _LARGEST_HELD:
                self._leaders[f"{rule.name}/{id}"] = request
        return [TaskHandle(f"{rule.name}/{id}", self._jobs_of_tasks[id].file()) for id in ids]

    def _follow(self, stem: str, request: TaskRequest) -> None:
        """Make the task a follower of the one whose records it reads, unless it has to wait for another job too."""
        if (leader := request.task.pipelines[0].loader.leader) and leader in self._leaders:
            job = self._jobs_of_tasks[id := leader.partition("/")[2]]
            if {job.file(), *self._leaders[leader].inputs}.issuperset(request.inputs):
                job.spec.followers.setdefault(id, {})[stem] = request.task

    def _add_batch(self, rule: Rule, batch: dict[str, TaskRequest]) -> Job:
        first, *others = batch.values()
        files = {request.file for request in others} - {first.file}
        labels = [first.file + f"+{len(files)}" * bool(files), *first.kind] if first.file else list(first.kind)
        inputs = list(dict.fromkeys(name for request in batch.values() for name in request.inputs))
        # When the jobs before it are grouped anew it is another job, so that its tasks are not taken to be forced.
        id = self.id_of(rule, [list(batch), labels, [without_attempt(name) for name in inputs]])
        tasks = {id: request.task for id, request in batch.items()}
        spec = RunTasks(tasks, self.cache.has_receipt(id), self._scheduling.keeps_going)
        return self.add(rule, spec, inputs, id, sum(request.weight for request in batch.values()), labels)

    def results_of(self, id: str) -> list[Path]:
        """The files that appear as a job finishes its tasks. On a cluster they are too many to watch."""
        job = self.by_id[id]
        tasks = job.spec.tasks if isinstance(job.spec, RunTasks) and self._scheduling.is_local else ()
        return [self.cache.root.absolute() / result_file(f"{job.rule}/{task}") for task in tasks]

    @property
    def task_ids(self) -> list[str]:
        return list(self._jobs_of_tasks)

    def id_of(self, rule: Rule, spec: Any) -> str:
        id = job_id(rule.name, spec)
        return self.cache.with_attempt(id) if rule.has_receipt else id

    def listing(self, items: list[Any], inputs: Iterable[str] = ()) -> str:
        """A file with a long list. It keeps commands short, and lets m jobs wait for n others with m + n edges."""
        return self.add(LISTING, Listing(items), inputs).file()

    def feeding_rule(self, path: str) -> str | None:
        """Return the rule whose job makes a file. For a listing of other jobs' outputs, it is the rule of those."""
        job = self.by_id.get(path.rpartition("/")[2].partition(".")[0])
        if job and job.rule == LISTING.name and job.inputs:
            return self.feeding_rule(job.inputs[0])
        return job.rule if job else None

    def items(self, listing: str) -> str:
        return serial.dumps(self.by_id[listing].spec.items)

    def message(self, id: str) -> str:
        """All that a job's process is told."""
        job = self.by_id[id]
        # A message that starts with the plugins, even with none, gets a fresh process for the user's code.
        start = {"plugins": self._plugins or {}} if self._plugins or RULES[job.rule].runs_users_code else {}
        return serial.dumps(
            {**start, "rule": job.rule, "name": job.name, "output": self.cache.destination, "spec": job.spec}
        )
