"""The table of a run's jobs, from which the rules take their inputs and parameters."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from shardsmith.core.files import canonical, fingerprint
from shardsmith.pipeline.plan.cache import RECEIPTS, Cache

Spec = dict[str, Any]


class Step(NamedTuple):
    version: int
    """Raise it when the same spec gives other bytes, so that caches are rebuilt. A golden test guards it."""
    outputs: dict[str, str]
    """The job's files within the cache, with {id} for its id."""


def _step(name: str, version: int, **suffixes: str) -> tuple[str, Step]:
    return name, Step(version, {key: f"{name}/{{id}}{suffix}" for key, suffix in suffixes.items()})


def _receipt(name: str, version: int, **others: str) -> tuple[str, Step]:
    return name, Step(version, {"main": f"{RECEIPTS}/{{id}}.{name}.json", **others})


STEPS = dict(
    [
        _step("listing", 1, main=".json"),
        _step("split", 1, main=".plain", size=".size"),
        _step("sizes", 1, main=".known"),
        _step("download", 2, main=""),
        _step("count", 1, main=".counts"),
        _step("merge", 1, main=".counts"),
        _step("train", 2, main=""),
        _step("encode", 3, main=".arrow", report=".json"),
        _step("hash", 1, main=".arrow", traits=".npy"),
        _step("dedup", 1, main=".arrow"),
        _step("shuffle", 3, main=".arrow", report=".json"),
        _receipt("pack", 4),
        _receipt("tokenizer", 1),
        _receipt("index", 2, page="page/{id}.html"),
    ]
)
READING_VERSION = 1
"""The same, for all that reads the input."""


class Job(NamedTuple):
    step: str
    id: str
    spec: Spec
    inputs: list[str]
    weight: int = 0
    """The bytes of uncompressed input that it stands for. It sizes the job, and is no part of its id."""

    def file(self, key: str = "main") -> str:
        """The name of one of its outputs within the cache. Specs hold such names, so that an output can be moved."""
        return STEPS[self.step].outputs[key].format(id=self.id)


class Jobs:
    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.by_id: dict[str, Job] = {}

    def add(self, step: str, spec: Spec, inputs: Iterable[str] = (), id: str | None = None, weight: int = 0) -> Job:
        id = id or self.id_of(step, spec)
        return self.by_id.setdefault(id, Job(step, id, spec, list(dict.fromkeys(inputs)), weight))

    def id_of(self, step: str, spec: Any) -> str:
        id = fingerprint(step, STEPS[step].version, spec)
        return self.cache.with_attempt(id, step) if STEPS[step].outputs["main"].startswith(RECEIPTS) else id

    def listing(self, items: list[Any], inputs: Iterable[str] = ()) -> str:
        """A file with a long list. It keeps commands short, and lets m jobs wait for n others with m + n edges."""
        return self.add("listing", {"items": items}, inputs).file()

    def items(self, listing: str) -> str:
        return canonical(self.by_id[listing].spec["items"])

    def message(self, id: str) -> str:
        """All that a job's process is told."""
        job = self.by_id[id]
        return canonical({"step": job.step, "id": id, "output": self.cache.destination, "spec": job.spec})
