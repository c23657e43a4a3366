"""Runs a config's jobs in this process, in the order of the plan, which is much quicker than Snakemake."""

import json
from collections import Counter
from pathlib import Path

import pytest

import runs
import shardsmith
from shardsmith.core import serial
from shardsmith.engine.batches import Scheduling
from shardsmith.engine.job_context import JobContext
from shardsmith.pipeline import job_main
from shardsmith.pipeline.config import validate
from shardsmith.pipeline.planning import Plan
from shardsmith.report import origins


def put(name, records):
    runs.write(Path(name), "".join(json.dumps(record) + "\n" for record in records).encode())


def build(slots=None, **config):
    """Returns how many jobs of each step ran."""
    return run_jobs({"input": "data", "formats": ["parquet"], **config}, slots)


def run_jobs(config, slots=None):
    checked, ran = validate(config), Counter()
    plan = Plan(checked, Scheduling(slots, cores=slots))
    plan.cache.save_trials()

    made = set()

    def run_missing():
        for job in list(plan.jobs.by_id.values()):
            output = plan.cache.root / job.file()
            if job.rule == "tokenizer" or job.file() in made or (output.exists() and made.isdisjoint(job.inputs)):
                continue
            made.add(job.file())
            if job.rule == "listing":
                runs.write(output, plan.jobs.items(job.id).encode())
            else:
                message = serial.loads(plan.jobs.message(job.id))
                job_main.run(JobContext(job.rule, job.name, message["output"]), message["spec"])
                ran[job.rule] += 1

    run_missing()
    plan.complete()
    run_missing()
    return ran


def tokenized():
    """When each file of cached ids was written. A job of `encode` may start, and find all its tasks done."""
    return {path.name: path.stat().st_mtime_ns for path in Path("results/.shardsmith/cache/encode").glob("*.arrow")}


def refusal(**config):
    """The error before any job."""
    with pytest.raises(shardsmith.ShardsmithError) as caught:
        Plan(validate({"input": "data", "formats": ["parquet"], **config}))
    assert not Path("results").exists()
    return str(caught.value)


def failure(**config):
    with pytest.raises(shardsmith.ShardsmithError) as caught:
        build(**config)
    return str(caught.value)


def records(split="train"):
    return [
        {name: value.tolist() if hasattr(value, "tolist") else value for name, value in record.items()}
        for record in shardsmith.open("results", split)
    ]


def texts(split="train"):
    data = shardsmith.open("results", split)
    return [data.decode(number) for number in range(len(data))]


def totals(split="train"):
    """What was read, what was written, and the drops."""
    own = runs.manifest(Path("results"))["splits"][split]
    return own["read"], own["documents"], own["dropped"]


def lines(split="train"):
    """Of each record, those of its documents."""
    data = shardsmith.open("results", split)
    traced = (origins.trace(Path("results"), data.manifest, split, number) for number in range(len(data)))
    return [[origin.number for origin in own] for own in traced]
