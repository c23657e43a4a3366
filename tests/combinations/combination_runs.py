"""Builds a job's data sets, and reads them back as plain values."""

import shutil
from pathlib import Path

import stage_runs
from config_choices import Job
from config_reference import Library, Reference

import runs
import shardsmith


def write_inputs(job):
    """Make the working directory hold the job's inputs. A file that is right already is left alone."""
    for name in "first", "second", "third", "raw-first", "raw-second":
        if Path(name, "manifest.json").exists():
            if not isinstance(job.inputs.get(name), Job):
                shutil.rmtree(name)
        else:
            for path in Path(name).glob("*"):
                if str(path) not in job.files:
                    path.unlink()
    for name, content in job.files.items():
        if not (Path(name).exists() and Path(name).read_bytes() == content):
            runs.write(Path(name), content)
    for earlier in job.inputs.values():
        if isinstance(earlier, Job):
            stage_runs.build(**earlier.config)


def reference_of(job, config=None):
    """A tokenizer that the run has trained is taken from its output."""
    config = config or job.config
    inputs = {path: reference_of(own) if isinstance(own, Job) else own for path, own in job.inputs.items()}
    model = config["tokenizer"]
    if model == "none":
        return Reference(config, inputs, None, stored(config, "validation") if "validation" in config else ())
    if isinstance(model, dict):
        model = Path("results/tokenizer", "tokenizer.json" if model["train"] == "byte-bpe" else "tokenizer.model")
    return Reference(config, inputs, Library(model))


def stored(config, split, format=None):
    if not runs.manifest(Path("results"))["splits"].get(split, {}).get("records"):
        return []
    return list(map(_plain, shardsmith.open("results", split, format or config["formats"][0])))


def _plain(value):
    if isinstance(value, dict):
        return {name: _plain(own) for name, own in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value
