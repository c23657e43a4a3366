"""Our use of Snakemake's internals.

Reading an attribute that has gone, or wrapping such a function, fails in every run. The tests here are for what could
stop working in silence. The others are in test_targets.py (aliases, forcing, deletion), test_upstream.py (rules'
outputs and inputs), test_progress.py (log events), test_resuming.py (lock files), test_reruns.py and
tests/stages/test_jobs.py (the number of cores, and --keep-going) and test_slurm.py (groups, cores and the plugin).
"""

import inspect
import json
import re
import sys
from importlib import import_module

import pytest

import runs
from runs import ROOT, jsonl, texts, write
from shardsmith.orchestration.internals import wrap

PACKAGE = ROOT / "scripts/shardsmith"
HOST = """
import json, threading

module shards:
    snakefile: {snakefile!r}
    config: {{"input": "a.jsonl", "tokenizer": "none", "formats": ["parquet"]}}

use rule * from shards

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
    write(tmp_path / "a.jsonl", jsonl(texts(3)))
    (tmp_path / "Snakefile").write_text(HOST.format(snakefile=str(ROOT / "workflow/Snakefile")))
    # A timer of the rate limit would hold up the exit for ten minutes.
    runs.command(tmp_path, [runs.SNAKEMAKE[0], "-j", "2", *options], timeout=300)
    assert json.loads((tmp_path / "seen.json").read_text()) == seen
    assert (tmp_path / "rang").exists()


def test_the_checks_that_we_skip_are_still_the_ones_that_grouping_makes():
    import_module("snakemake.api")  # the other modules cannot be imported first
    source = inspect.getsource(import_module("snakemake.dag").DAG.update_groups)
    assert "self.validate_group(" in source and "self._check_groups(" in source


def test_the_command_starts_without_pandas():
    code = """if True:
        import sys
        from shardsmith.orchestration.internals.command_line import CommandLine
        CommandLine([])
        print("snakemake_executor_plugin_slurm" in sys.modules, "pandas" in sys.modules)
    """
    assert runs.command(ROOT, [sys.executable, "-c", code]).last_line == "True False"
