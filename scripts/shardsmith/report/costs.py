"""The time and peak memory of each job: a small file per job in the cache. Every job imports this."""

import json
import resource
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FOLDER = "costs"


@cache
def start_clock() -> float:
    """When the job's process began. Call it early, while the process has done little but compute."""
    return time.perf_counter() - time.process_time()


def seconds_so_far() -> float:
    return time.perf_counter() - start_clock()


def peak_memory() -> int:
    """On Linux, `getrusage` would give the peak of the process that started this one, if that is higher."""
    with suppress(OSError, IndexError):
        return int(Path("/proc/self/status").read_bytes().split(b"VmHWM:")[1].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def record(folder: Path, id: str, rule: str) -> None:
    """The job's work is done, and does not fail over this."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{id}.{rule}").write_text(json.dumps([round(seconds_so_far(), 3), peak_memory()]))


@dataclass
class Cost:
    """The time and memory of the jobs of one rule."""

    jobs: int = 0
    seconds: float = 0
    longest: float = 0
    memory: int = 0

    def add(self, seconds: float, memory: int) -> None:
        self.jobs += 1
        self.seconds += seconds
        self.longest, self.memory = max(self.longest, seconds), max(self.memory, memory)


def by_rule(folder: Path, ids: Collection[str]) -> dict[str, Cost]:
    costs: dict[str, Cost] = {}
    for file in folder.glob("*.*"):
        id, _, rule = file.name.partition(".")
        if id in ids:
            with suppress(OSError, ValueError):
                seconds, memory = json.loads(file.read_bytes())
                costs.setdefault(rule, Cost()).add(seconds, memory)
    return costs
