"""Shardsmith as others install it. The libraries are this environment's, to save the time of fetching them."""

import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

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


def build_wheel(folder, repository):
    """Build the sdist, and from it the wheel, and repair that as cibuildwheel does.

    Cython's cache knows its own headers by their paths, so it hits only without an isolated environment.
    Where .ci/test has filled ccache, the objects are the optimised ones. Elsewhere they are made the quick way.
    """
    env = {**os.environ, "SHARDSMITH_REQUIRE_COMPILED": "1", "PATH": f"{runs.BIN}:{os.environ['PATH']}"}
    if "ccache" not in env.get("CC", ""):
        env["CFLAGS"] = "-O0"
    runs.command(folder, [sys.executable, "-m", "build", "--no-isolation", "-o", "built", repository], env=env)
    runs.command(folder, [sys.executable, "-m", "auditwheel", "repair", *folder.glob("built/*.whl")], env=env)
    [wheel] = folder.glob("wheelhouse/*.whl")
    return wheel


def path_without_compilers(folder):
    folder.mkdir()
    for program in Path("/usr/bin").iterdir():
        if not re.search(r"(^|-)(g?cc|[cg]\+\+|c89|c99|cpp|clang|ccache|as|ld)\b", program.name):
            (folder / program.name).symlink_to(program)
    assert not any(shutil.which(name, path=folder) for name in ("cc", "gcc", "clang"))
    return str(folder)


def test_the_linux_wheel_runs_compiled_where_there_is_no_compiler(tmp_path, repository):
    runs.require(sys.platform == "linux", "Linux")
    wheel = build_wheel(tmp_path, repository)
    assert "-cp311-abi3-manylinux" in wheel.name
    env = {name: value for name, value in os.environ.items() if name not in ("CC", "PYTHONPATH")}
    env["PATH"] = path_without_compilers(tmp_path / "bin")
    install(tmp_path, str(wheel), env)
    runs.command(tmp_path, [tmp_path / "venv/bin/python", repository / "tests/check_wheel.py"], env=env)


def test_a_wheel_for_others_is_not_built_without_its_modules(tmp_path):
    checkout = environments.copy_of_checkout(tmp_path)
    for source in sorted(checkout.rglob("*.pyx"), key=lambda path: path.stat().st_size)[1:]:
        source.unlink()  # One module shows it, and each takes Cython a while.
    env = {**os.environ, "SHARDSMITH_REQUIRE_COMPILED": "1", "CC": "no-such-compiler"}
    done = runs.command(checkout, [sys.executable, "-m", "build", "--no-isolation", "--wheel"], ok=False, env=env)
    assert "no-such-compiler" in done.text and not list(checkout.glob("dist/*.whl"))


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
