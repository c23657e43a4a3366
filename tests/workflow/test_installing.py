"""Shardsmith as others install it. The libraries are this environment's, to save the time of fetching them."""

import os
import shutil
import sys
import sysconfig

import pytest

import environments
import runs
from runs import ids, jsonl, library_ids, texts, write

SLOWER = "the compiled encoder was not built"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, without what git ignores, as a commit."""
    folder = environments.copy_of_checkout(tmp_path_factory.mktemp("repository"))
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in ["init"], ["add", "."], ["commit", "-m", "All"]:
        runs.command(folder, [*git, *arguments])
    return folder


def install(folder, what, env=None):
    runs.command(folder, [sys.executable, "-m", "venv", "--without-pip", "venv"])
    python = str(folder / "venv/bin/python")
    runs.command(folder, [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", what], env=env)
    [packages] = folder.glob("venv/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert (packages / "shardsmith/bundled/Snakefile").exists()
    return [str(folder / "venv/bin/shardsmith"), "run"]


def test_a_wheel_runs_from_any_folder(tmp_path, repository):
    env = {**os.environ, "CFLAGS": "-O0"}
    runs.command(tmp_path, [sys.executable, "-m", "build", "--outdir", "dist", str(repository)], env=env)
    shardsmith = install(tmp_path, str(next(tmp_path.glob("dist/*.whl"))))
    (tmp_path / "empty").mkdir()
    done = runs.command(tmp_path / "empty", shardsmith)
    assert "bundled/config.yaml" in done.text and SLOWER not in done.text
    assert ids(tmp_path / "empty/results", format="npz") == ids(tmp_path / "empty/results", format="lmdb")


def test_a_git_url_without_a_compiler(tmp_path, repository):
    shardsmith = install(tmp_path, f"git+{repository.as_uri()}", {**os.environ, "CC": "no-such-compiler"})
    write(tmp_path / "data.jsonl", jsonl(texts(100)))
    runs.configure(tmp_path, {"input": "data.jsonl", "tokenizer": {"train": "bpe", "vocab_size": 450}})
    assert SLOWER in runs.command(tmp_path, [*shardsmith, "mine.yaml"]).text
    runs.run(tmp_path, None, "--config", "output=compiled")
    assert runs.digests(tmp_path / "results") == runs.digests(tmp_path / "compiled")


def test_jobs_run_in_the_conda_environment(tmp_path, model):
    runs.require(shutil.which("conda"), "conda")
    english = "The ferry leaves at nine and returns by dusk, unless the fog holds it in the harbour all day."
    german = "Die Fähre legt um neun Uhr ab und kommt am Abend zurück, wenn der Nebel sie nicht im Hafen hält."
    write(tmp_path / "data.jsonl", jsonl([english, german]))
    write(tmp_path / "same.py", b"def same(batch):\n    return batch.from_pandas(batch.to_pandas())\n")
    config = {
        "input": "data.jsonl",
        "tokenizer": model,
        "transform": "same.py:same",
        "filters": [{"language": {"keep": ["en"]}}],
    }
    done = runs.run(tmp_path, config, "--sdm", "conda", "--printshellcmds")
    assert "Activating conda environment" in done.log and f"{sys.executable} -P" not in done.log
    assert SLOWER not in done.text and ids(tmp_path / "results") == library_ids(model, [english])
