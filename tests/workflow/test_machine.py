"""The default number of jobs. The files of /proc and of the control groups are written as the kernel has them."""

import os

import pytest

import runs
from runs import jsonl, texts, write
from shardsmith.orchestration.machine import default_jobs

SHARD, GIB = 128_000_000, 1 << 30
V2 = "30 23 0:26 {root} {top} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = (
    "36 27 0:32 / {top} rw - tmpfs tmpfs rw,mode=755\n"
    "37 36 0:33 {root} {top}/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "40 36 0:36 {root} {top}/memory rw - cgroup cgroup rw,memory\n"
    "46 36 0:42 / {top}/unified rw - cgroup2 cgroup2 rw\n"
)
DOCKER_V1 = "4:memory:/docker/ab\n2:cpu,cpuacct:/docker/ab\n1:name=systemd:/docker/ab\n0::/\n"
PERIOD = {"cpu,cpuacct/cpu.cfs_period_us": 100000}
UNLIMITED_V1 = {**PERIOD, "cpu,cpuacct/cpu.cfs_quota_us": -1, "memory/memory.limit_in_bytes": 9223372036854771712}
CASES = {
    "no control groups": ("", "/", "", {}, 128),
    "no limits": (V2, "/", "0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 128),
    "a container": (V2, "/", "0::/", {"cpu.max": "400000 100000", "memory.max": 8 * GIB}, 4),
    "half a core": (V2, "/", "0::/", {"cpu.max": "50000 100000"}, 1),
    "two and a half": (V2, "/", "0::/", {"cpu.max": "125000 50000"}, 3),
    "memory alone": (V2, "/", "0::/", {"memory.max": 8 * GIB}, 7),
    "throttled memory": (V2, "/", "0::/", {"memory.max": "max", "memory.high": 4 * GIB}, 3),
    "too little memory": (V2, "/", "0::/", {"memory.max": GIB // 4}, 1),
    "an outer limit": (V2, "/", "0::/a/b:c", {"a/cpu.max": "200000 100000", "a/b:c/cpu.max": "800000 100000"}, 2),
    "an inner limit": (V2, "/", "0::/a/b:c", {"a/cpu.max": "900000 100000", "a/b:c/cpu.max": "800000 100000"}, 8),
    "another's limit": (V2, "/", "0::/a", {"b/cpu.max": "200000 100000"}, 128),
    "another's branch": (V2, "/b", "0::/a", {"cpu.max": "200000 100000"}, 128),
    "v1, no limits": (V1, "/docker/ab", DOCKER_V1, UNLIMITED_V1, 128),
    "v1, a container": (V1, "/docker/ab", DOCKER_V1, {**UNLIMITED_V1, "cpu,cpuacct/cpu.cfs_quota_us": 400000}, 4),
    "v1, nested": (V1, "/", DOCKER_V1, {**UNLIMITED_V1, "memory/docker/memory.limit_in_bytes": 4 * GIB}, 3),
}


@pytest.fixture
def jobs_under(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(128)))

    def jobs_under(mounts, root, groups, limits, shard_size=SHARD):
        top = tmp_path / "control groups"
        for name, limit in limits.items():
            write(top / name, f"{limit}\n".encode())
        if mounts:
            write(tmp_path / "self/mountinfo", mounts.format(root=root, top=str(top).replace(" ", r"\040")).encode())
            write(tmp_path / "self/cgroup", groups.encode())
        return default_jobs(shard_size, tmp_path / "self")

    return jobs_under


@pytest.mark.parametrize("name", CASES)
def test_jobs_stay_within_the_limits_of_the_control_groups(jobs_under, name):
    *machine, expected = CASES[name]
    assert jobs_under(*machine) == expected


def test_fewer_jobs_of_large_parts_fit(jobs_under):
    assert jobs_under(V2, "/", "0::/", {"memory.max": 16 * GIB}, shard_size=GIB) == 2


def test_a_run_takes_its_default_from_the_affinity_mask(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(texts(3)))
    runs.configure(tmp_path, {"input": "a.jsonl", "tokenizer": "none", "formats": ["parquet"]})
    core = min(os.sched_getaffinity(0))
    done = runs.command(tmp_path, ["taskset", "--cpu-list", str(core), *runs.SHARDSMITH, "mine.yaml"])
    assert "Provided cores: 1 " in done.log
