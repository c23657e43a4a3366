"""Other Python environments in which the tests run the checkout. `python tests/environments.py` builds them.

trainer   The current transformers, datasets and trl, and then Shardsmith, installed by pip as a user would.
lowest    Every dependency at exactly the lower bound that pyproject.toml declares.

Each lies in .venv-NAME, or where SHARDSMITH_TRAINER or SHARDSMITH_LOWEST says. A test calls `python(NAME, tmp_path)`.
"""

import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

from packaging.requirements import Requirement

import runs

PROJECT = tomllib.loads((runs.ROOT / "pyproject.toml").read_text())["project"]
DEPENDENCIES = [Requirement(line) for line in PROJECT["dependencies"]]
TEST_TOOLS = ["hypothesis", "psutil", "pytest"]
TORCH = "torch==2.13.0"  # as in .ci/test


def lowest(requirement):
    [bound] = [clause.version for clause in requirement.specifier if clause.operator == ">="]
    return f"{requirement.name}=={bound}"


PACKAGES = {
    "trainer": [TORCH, "transformers", "datasets", "trl", *TEST_TOOLS],
    "lowest": [*map(lowest, DEPENDENCIES), *TEST_TOOLS],
}


def python(name, folder):
    """Return a Python that has the environment's libraries and this checkout's code, with `shardsmith` beside it.

    It is a new, empty environment in `folder` that refers to both, so no copy of Shardsmith can get out of date.
    """
    overlay = folder / f"venv-{name}"
    venv.create(overlay, symlinks=True)
    (site_packages(overlay) / "paths.pth").write_text(f"{runs.ROOT / 'scripts'}\n{libraries(name)}\n")
    for command in "shardsmith", "snakemake":
        _, script = (runs.BIN / command).read_text().split("\n", 1)
        (overlay / "bin" / command).write_text(f"#!{overlay / 'bin/python'}\n{script}")
        (overlay / "bin" / command).chmod(0o755)
    return overlay / "bin/python"


def libraries(name):
    """Return the folder of the environment's packages."""
    cure = f"run `python tests/environments.py {name}`"
    runs.require(_home(name).exists(), f"The environment {_home(name)} ({cure})")
    assert _is_current(name), f"{_home(name)} is unfinished, or was built for other dependencies: {cure}."
    return site_packages(_home(name))


def site_packages(environment):
    [folder] = environment.glob("lib/*/site-packages")
    return folder


def build(name):
    home = _home(name)
    if _is_current(name):
        return
    uv("venv", "--clear", "--python", sys.executable, home)
    if name == "trainer":
        pip_install(home, TORCH)  # pip may be set up to find a CPU build, and uv does not read its settings
    uv("pip", "install", "--python", home, *PACKAGES[name])
    if name == "trainer":
        pip_install(home, "--editable", runs.ROOT)
        # The dependencies and the metadata stay, but the code is for `python` to supply.
        [link] = site_packages(home).glob("__editable__.shardsmith-*.pth")
        link.unlink()
    (home / "recipe.txt").write_text(_recipe(name))


def copy_of_checkout(folder):
    """The working tree, without what git ignores."""
    listed = subprocess.check_output(["git", "ls-files", "-coz", "--exclude-standard"], cwd=runs.ROOT, text=True)
    for name in filter(lambda name: (runs.ROOT / name).is_file(), listed.split("\0")):
        runs.write(folder / name, (runs.ROOT / name).read_bytes())
    return folder


def uv(*arguments):
    runs.command(runs.ROOT, [sys.executable, "-m", "uv", *arguments])


def pip_install(home, *what):
    without_compiler = {**os.environ, "CC": "no-such-compiler"}  # the checkout has its compiled modules already
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
    runs.command(runs.ROOT, [*pip, "install", "--no-compile", *what], env=without_compiler)


def _home(name):
    return Path(os.environ.get(f"SHARDSMITH_{name.upper()}") or runs.ROOT / f".venv-{name}").absolute()


def _recipe(name):
    return "\n".join([sys.version, *PACKAGES[name], *PROJECT["dependencies"]])


def _is_current(name):
    recipe = _home(name) / "recipe.txt"
    return recipe.exists() and recipe.read_text() == _recipe(name)


if __name__ == "__main__":
    for name in sys.argv[1:] or PACKAGES:
        build(name)
