"""What a Snakemake rule of ours is: the files that its jobs declare, and what they need. Cheap to import."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt

RECEIPTS = "receipts"
"""The folder of the outputs that only vouch for other files: the results of tasks, or the data set itself."""


_BASE_MB = 1000
"""A job's libraries and the two Snakemake processes above it."""


def memory_for_blocks(weight: float, at_once: float) -> float:
    return _BASE_MB + 6 * at_once


def memory_for_streaming(weight: float, at_once: float) -> float:
    return _BASE_MB


def memory_for_words(weight: float, at_once: float) -> float:
    """Distinct words grow about as the root of the text."""
    return min(2000 + 30 * sqrt(weight), 64_000)


@dataclass(frozen=True)
class Rule:
    name: str
    version: int
    """Raise it when the same spec gives other bytes, so that caches are rebuilt. A golden test guards it."""
    outputs: dict[str, str]
    """The job's files within the cache, with {id} for its id."""
    seconds: Callable[[float], float] | None
    """How long a job may take for so many MB of input. None for a rule that always runs beside the controller."""
    memory: Callable[[float, float], float] = memory_for_blocks
    """The MB that a job needs, given the MB of its whole input and of the task that it has at a time."""
    runs_users_code: bool = False
    follows: bool = False
    """Whether its tasks are light enough to be run by the job of the costly step whose records they read."""
    starts_slowly: bool = False
    """Whether a job gains speed as it goes, so that few long ones are quicker than many short ones."""

    @property
    def has_receipt(self) -> bool:
        return self.outputs["main"].startswith(RECEIPTS)


RULES: dict[str, Rule] = {}
"""By name. Each folder of `steps` declares its own when the package is imported."""


def declare(rule: Rule) -> Rule:
    return RULES.setdefault(rule.name, rule)


def at_speed(mb_per_second: float) -> Callable[[float], float]:
    return lambda weight: weight / mb_per_second


def receipt(name: str) -> dict[str, str]:
    return {"main": f"{RECEIPTS}/{{id}}.{name}.json"}


def of_tasks(
    name: str,
    version: int,
    mb_per_second: float,
    runs_users_code: bool = False,
    follows: bool = False,
    starts_slowly: bool = False,
) -> Rule:
    """Declare a rule whose jobs run tasks. The speed is that of the slowest machine."""
    seconds = at_speed(mb_per_second)
    return declare(
        Rule(name, version, receipt(name), seconds, memory_for_blocks, runs_users_code, follows, starts_slowly)
    )


def of_files(
    name: str,
    version: int,
    suffixes: dict[str, str],
    seconds: Callable[[float], float] | None,
    memory: Callable[[float, float], float] = memory_for_blocks,
) -> Rule:
    """Declare a rule whose jobs each write files with these suffixes."""
    outputs = {key: f"{name}/{{id}}{suffix}" for key, suffix in suffixes.items()}
    return declare(Rule(name, version, outputs, seconds, memory))


LISTING = of_files("listing", 1, {"main": ".json"}, None)
# These three serve the steps that declare no rules of their own.
PROCESS = of_tasks("process", 1, 1, runs_users_code=True)
GATHER = of_tasks("gather", 1, 2)
DECIDE = of_files("decide", 1, {"main": ".decision"}, at_speed(10))
