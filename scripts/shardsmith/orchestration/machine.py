"""How many jobs this machine can run at once, within the limits of a container or of a batch job."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

_CONTROLLER_BYTES = 500_000_000
"""For Snakemake and the fork server."""
_JOB_BYTES, _PARTS_IN_MEMORY = 250_000_000, 6
"""A job takes this much for its libraries and its tokenizer, and at most this many times the size of a part."""


def default_jobs(shard_size: int, process: Path = Path("/proc/self")) -> int:
    """Return one job for each core that we may use, as far as they fit into the memory limit."""
    bounds = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for folder in _cgroups(process):
        for names in ("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"):
            if len(quota := _numbers(folder, *names)) == 2:
                bounds.append(ceil(quota[0] / quota[1]))
        for limit in _numbers(folder, "memory.max", "memory.high", "memory.limit_in_bytes"):
            bounds.append((limit - _CONTROLLER_BYTES) // (_JOB_BYTES + _PARTS_IN_MEMORY * shard_size))
    return max(1, min(bounds))


def _numbers(folder: Path, *names: str) -> list[int]:
    """Return the limits in these files, as far as they exist. The kernel writes "max" or -1 for none."""
    words = [word for name in names for word in _read(folder / name).split()]
    return [int(word) for word in words if word.isdecimal()]


def _cgroups(process: Path) -> Iterator[Path]:
    """Yield the folders of the process's control groups, and of those above them, whose limits hold too."""
    paths: dict[str, str] = {}
    for line in _read(process / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        paths |= dict.fromkeys(controllers.split(","), path)  # the one group of version 2 names no controller
    for line in _read(process / "mountinfo").splitlines():
        mount, _, file_system = line.partition(" - ")
        if not file_system.startswith("cgroup"):
            continue
        kind, *_, options = file_system.split()
        root, top = (Path(_unescape(field)) for field in mount.split()[3:5])
        for controller in paths.keys() & ({""} if kind == "cgroup2" else {"cpu", "memory"} & {*options.split(",")}):
            # A container sees only the branch of the tree that starts at `root`.
            with suppress(ValueError):
                within = Path(paths[controller]).relative_to(root)
                yield from (top / folder for folder in (within, *within.parents))


def _unescape(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), field)


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
