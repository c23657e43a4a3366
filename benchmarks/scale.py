"""A terabyte's worth of jobs. The parts are tiny, since the scheduler's work does not depend on their size.

dry-run     plan and dry run of 8,000 parts in two formats, against 800; by `shardsmith run` and by plain Snakemake
barriers    the same with a tokenizer to train, dedup and shuffle, where every job waits for all of an earlier step
groups      building the graph of 300 such parts for SLURM, against doing so with Snakemake's own checks of groups
per-job     what the jobs of one part of the default size cost, and the estimate of docs/cluster.md for 10 TB
"""

import json
import os
import sys
import time
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import corpora
from harness import HERE, MB, Bench, Run, call, main, report, run, same, workflow
from shardsmith.core.files import WORK
from shardsmith.pipeline.config import validate
from shardsmith.pipeline.planning import Plan
from shardsmith.report import costs

PARTS = 8000
FORMATS = ["npz", "lmdb"]
PART_SIZE = 128 * MB
ESTIMATED = 10_000_000 * MB
PARTS_PER_SUBMISSION, START_SECONDS, AT_ONCE = 30, 5, 200
_BIN = Path(sys.executable).parent
_COMMANDS: dict[str, list[str | Path]] = {
    "shardsmith run": [_BIN / "shardsmith", "run"],
    "snakemake": [_BIN / "snakemake", "--snakefile", HERE.parent / "Snakefile"],
}


def _tiny_parts(bench: Bench, count: int, **more: Any) -> dict[str, Any]:
    """A file per part."""
    folder = bench.scratch / f"parts-{count}"
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / f"{number:05d}.jsonl").write_text(json.dumps({"text": f"Part {number}. " * 300})[:1900] + '"}\n')
    config = {"input": str(folder), "tokenizer": str(bench.model("bpe")), "formats": FORMATS, "shard_size": "3KB"}
    config |= more
    same("the number of parts", len(Plan(validate({**config, "output": str(folder / "unused")})).input.parts), count)
    return config


def _dry_run(command: str, config: dict[str, Any], folder: Path) -> Run:
    (folder / "config.yaml").write_text(json.dumps(config))
    return run([*_COMMANDS[command], "--dry-run", "--cores", 2], cwd=folder)


def _dry_runs(bench: Bench, command: str, **more: Any) -> tuple[int, Run, Run]:
    count = bench.scaled(PARTS / 10)
    few, many = _tiny_parts(bench, count, **more), _tiny_parts(bench, 10 * count, **more)
    runs = bench.race(
        {"few": lambda out: _dry_run(command, few, out), "many": lambda out: _dry_run(command, many, out)}
    )
    return 10 * count, runs["few"], runs["many"]


def dry_run(bench: Bench) -> None:
    for command in _COMMANDS:
        count, few, many = _dry_runs(bench, command)
        what = f"`{command} -n` of {count:,} parts in two formats"
        report(what, many.seconds, None, "s", at_most=60)
        report(f"{what}, peak memory", many.peak, None, "MB", at_most=2000)
        report(f"{what}, against a tenth of them", many.seconds, few.seconds, "s", at_least=0.1)


def barriers(bench: Bench) -> None:
    more = {"tokenizer": {"train": "bpe", "vocab_size": 500}, "dedup": True, "shuffle": True}
    count, few, many = _dry_runs(bench, "shardsmith run", **more)
    what = f"dry run of {count:,} parts with training, dedup and shuffle"
    report(f"{what}, against a tenth of them", many.seconds, few.seconds, "s")
    report(f"{what}, peak memory", many.peak, None, "MB")


def build_cluster_graph(folder: Path, kept_check: str | None) -> dict[str, float]:
    """Return the processor time until the first job would be submitted. It needs no SLURM."""
    from unittest.mock import patch

    from shardsmith.cli.running import run as run_workflow
    from shardsmith.orchestration.controller import Controller
    from shardsmith.orchestration.internals import slurm, tuning

    def stop(_: Controller) -> None:
        print(json.dumps({"seconds": time.process_time()}), flush=True)
        os._exit(0)

    os.chdir(folder)
    skipped = [check for check in tuning.GROUP_CHECKS if check != kept_check]
    with (
        patch.object(tuning, "GROUP_CHECKS", skipped),
        patch.object(slurm, "repair_plugin"),
        patch.object(Controller, "_start", stop),
    ):
        run_workflow(["--profile", "slurm", "--jobs", "1000", "--resources", "controller_jobs=0"])
    raise RuntimeError("The graph was not built.")


def groups(bench: Bench) -> None:
    from shardsmith.orchestration.internals.tuning import GROUP_CHECKS

    config = _tiny_parts(bench, count := bench.scaled(300), dedup=True, shuffle=True)

    def build(kept_check: str | None, out: Path) -> Run:
        (out / "config.yaml").write_text(json.dumps(config))
        return call(build_cluster_graph, out, kept_check)

    runs = bench.race({check or "ours": partial(build, check) for check in (None, *GROUP_CHECKS)})
    for check in GROUP_CHECKS:
        what = f"graph of {count:,} parts with dedup and shuffle for SLURM, against one with `{check}`"
        report(what, runs["ours"].seconds, runs[check].seconds, "s")


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def per_job(bench: Bench) -> None:
    corpus, output = bench.corpus("txt", copies=5), bench.scratch / "run/results"
    config = {"input": corpus, "separator": corpora.SEPARATOR, "tokenizer": bench.model("bpe"), "formats": FORMATS}
    workflow(config, output.parent, cores=1)
    cache, size = output / WORK / "cache", corpus.stat().st_size
    ids = {path.name.split(".")[0] for path in cache.glob("*/*")}
    stages = costs.by_rule(cache / costs.FOLDER, ids)
    for step in "encode", "pack":
        what = f"{step}{' in two formats' * (step == 'pack')}"
        report(f"{what}, per part of 128 MB", stages[step].seconds * PART_SIZE / size, None, "s")
        report(f"{what}, peak memory", stages[step].memory / MB, None, "MB")
    seconds = stages["encode"].seconds + stages["pack"].seconds
    submission = (PARTS_PER_SUBMISSION * seconds * PART_SIZE / size + START_SECONDS) / 60
    waves = ceil(ESTIMATED / PART_SIZE / PARTS_PER_SUBMISSION / AT_ONCE)
    shards, cached = (_size(folder) * ESTIMATED / size / 1e12 for folder in (output / "train", cache))
    print(
        f"Estimate for 10 TB: {submission:.1f} min a submission, {seconds * ESTIMATED / size / 3600:.0f} core hours, "
        f"{waves * (submission + 1):.0f} min at -j {AT_ONCE}, {shards:.1f} TB of shards, {cached:.1f} TB of cache"
    )


if __name__ == "__main__":
    main(__doc__, [dry_run, barriers, groups, per_job])
