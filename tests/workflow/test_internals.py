"""Our use of Snakemake's internals.

Reading an attribute that has gone, or wrapping such a function, fails in every run. The tests here are for what could
stop working in silence. The others are in test_targets.py (aliases, forcing, deletion), test_upstream.py (rules'
outputs and inputs), test_progress.py (log events), test_resuming.py (lock files), test_reruns.py and
tests/stages/test_jobs.py (the number of cores, and --keep-going) and test_slurm.py (groups, cores and the plugin).
"""

import inspect
import itertools
import json
import re
import sqlite3
import sys
from contextlib import closing
from importlib import import_module

import pytest

import runs
from runs import ROOT, jsonl, texts, write
from shardsmith.orchestration.internals import imports, tuning, wrap

PACKAGE = ROOT / "scripts/shardsmith"
MODULE = """
module shards:
    snakefile: {snakefile!r}
    config: {{"input": "a.jsonl", "tokenizer": "none", "formats": ["parquet"], **{more!r}}}

use rule * from shards
"""
SCHEDULER = """
import json, threading

onstart:
    scheduler = workflow.scheduler
    with open("seen.json", "w") as file:
        json.dump([scheduler.subsample, scheduler.job_rate_limiter is not None], file)

    def ring():
        open("rang", "w").close()

    # It outlasts the jobs, and is ended early by a hook that runs after ours.
    workflow.globals["TIMER"] = threading.Timer(3600, ring)
    TIMER.daemon = True
    TIMER.start()

onsuccess:
    if not TIMER.finished.is_set():
        TIMER.function()
"""
WATCHFUL_HOST = """
import gc, json, logging, os, signal, sys, warnings

def state():
    handlers = {number: repr(signal.getsignal(number)) for number in range(1, 32) if number != signal.SIGTERM}
    return {
        "garbage collector": [gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()],
        # Snakemake itself adds the folder of every file that it parses, and handles SIGTERM.
        "path": [folder for folder in sys.path if not folder.startswith(WORKFLOW)],
        "signals": handlers,
        "environment": dict(os.environ),
        "logging": repr([logging.root.level, logging.root.handlers, logging.root.manager.disable]),
        "streams": repr([sys.stdout, sys.stderr, sys.excepthook, sys.getrecursionlimit(), os.getcwd()]),
        "helpers": sorted(name for name in sys.modules if name.startswith("helper")),
    }

BEFORE, MODULES = state(), dict(sys.modules)

rule mine:
    input: "results/manifest.json"
    output: "environment"
    shell: "env > {output}"

onsuccess:
    replaced = [name for name, module in MODULES.items() if sys.modules.get(name) is not module]
    scheduler = [workflow.scheduler.subsample, workflow.scheduler.job_rate_limiter is not None]
    with open("seen.json", "w") as file:
        json.dump([BEFORE, state(), replaced, scheduler], file)
"""
PLUGIN = """
from dataclasses import dataclass

import helper_of_plugin

from shardsmith.engine.step import RecordStep
from shardsmith.steps import register

@register("same")
@dataclass(frozen=True)
class Same(RecordStep):
    def plan(self, parts, planner):
        import helper_of_plugin as again, helpers.late

        assert again is helper_of_plugin
        return super().plan(parts, planner)

    def apply(self, blocks, context):
        return blocks
"""


def module(**more):
    return MODULE.format(snakefile=str(ROOT / "workflow/Snakefile"), more=more)


def test_only_the_internals_folder_imports_snakemake_or_unwraps_its_objects():
    for path in PACKAGE.rglob("*.py"):
        if path.parent == PACKAGE / "orchestration/internals":
            continue
        text = path.read_text()
        assert not re.search(r"^\s*(from|import) snakemake|workflow\.raw\b", text, re.MULTILINE), path
    for path in [ROOT / "Snakefile", ROOT / "workflow/Snakefile", *ROOT.glob("workflow/rules/*.smk")]:
        assert not re.search(r"(?<![\w.])workflow\.\w", path.read_text()), path


def test_orchestration_does_not_import_the_user_interface():
    for path in (PACKAGE / "orchestration").rglob("*.py"):
        assert not re.search(r"shardsmith(\.| import )(terminal|commands|cli)\b", path.read_text()), path


def test_wrapping_a_function_that_has_gone_fails():
    with pytest.raises(AttributeError):
        wrap(json, "no_such_function", print)


@pytest.mark.parametrize(
    ("options", "seen"),
    [([], [32, False]), (["--max-jobs-per-timespan", "50/10m", "--scheduler-subsample", "7"], [7, True])],
)
def test_the_scheduler_gets_our_settings_and_only_its_own_timers_are_cancelled(tmp_path, options, seen):
    """This host has no rule of its own, as when the workflow catalog has deployed ours."""
    write(tmp_path / "a.jsonl", jsonl(texts(3)))
    (tmp_path / "Snakefile").write_text(module() + SCHEDULER)
    # A timer of the rate limit would hold up the exit for ten minutes.
    runs.command(tmp_path, [runs.SNAKEMAKE[0], "-j", "2", *options], timeout=300)
    assert json.loads((tmp_path / "seen.json").read_text()) == seen
    assert (tmp_path / "rang").exists()


def test_a_hosts_process_stays_as_it_was(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(texts(3)))
    write(tmp_path / "code/plugin.py", PLUGIN.encode())
    write(tmp_path / "code/tidy.py", b"from helper_of_transform import same\n")
    write(tmp_path / "code/helper_of_transform.py", b"def same(batch):\n    return batch\n")
    for name in "helper_of_plugin.py", "helpers/late.py":
        write(tmp_path / "code" / name, b"")
    ours = module(plugins=["code/plugin.py"], steps=["same", {"transform": "code/tidy.py:same"}])
    (tmp_path / "Snakefile").write_text(f"WORKFLOW = {str(ROOT / 'workflow')!r}\n{WATCHFUL_HOST}{ours}")
    runs.command(tmp_path, [runs.SNAKEMAKE[0], "-j", "2", "mine"])
    before, after, replaced_modules, scheduler = json.loads((tmp_path / "seen.json").read_text())
    assert after == before and not replaced_modules and scheduler == [None, True]
    assert "SHARDSMITH_RUN" not in (tmp_path / "environment").read_text()


def test_the_checks_that_we_skip_are_still_the_ones_that_grouping_makes():
    import_module("snakemake.api")  # the other modules cannot be imported first
    source = inspect.getsource(import_module("snakemake.dag").DAG.update_groups)
    assert all(f"self.{check}(" in source for check in tuning.GROUP_CHECKS)


def test_the_command_starts_without_the_libraries_that_it_does_not_use():
    code = """if True:
        import sys
        from shardsmith.orchestration.internals.command_line import CommandLine
        CommandLine([])
        print(*sys.modules)
        import requests, sqlmodel
        assert sqlmodel.create_engine
    """
    imported = set(runs.command(ROOT, [sys.executable, "-c", code]).last_line.split())
    assert "snakemake_executor_plugin_slurm" in imported
    assert not imported & {"pandas", "sqlalchemy", "sqlmodel", *itertools.chain(*imports.OPTIONAL.values())}


def test_the_libraries_that_were_left_out_still_serve_a_database_and_a_transform(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(texts(3)))
    code = b"import smart_open.transport\nsmart_open.transport.get_transport('https')\ndef same(batch): return batch"
    write(tmp_path / "own.py", code)
    config = {"input": "a.jsonl", "tokenizer": "none", "formats": ["jsonl"], "transform": "own.py:same"}
    runs.run(tmp_path, config, "--persistence-backend", "db")
    with closing(sqlite3.connect(tmp_path / ".snakemake/metadata.db")) as database:
        assert ("index",) in database.execute("select rule from snakemake_metadata").fetchall()
