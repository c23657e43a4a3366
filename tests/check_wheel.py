"""Check an installed wheel: every compiled module loads, and the main job runs on the compiled path.

cibuildwheel runs this, and so does workflow/test_installing.py. It needs nothing but the wheel and its dependencies.
"""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

import shardsmith

SOURCES = Path(__file__).resolve().parent.parent / "scripts"


def check_modules():
    sources = sorted(SOURCES.rglob("*.pyx"))
    assert sources, f"{SOURCES} has no Cython sources."
    for source in sources:
        module = importlib.import_module(".".join(source.relative_to(SOURCES).with_suffix("").parts))
        assert module.__file__.endswith(".abi3.so"), module.__file__
        assert not Path(module.__file__).resolve().is_relative_to(SOURCES), "The checkout hides the wheel."


def check_main_job(folder):
    command = [Path(sys.executable).with_name("shardsmith"), "run"]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    assert done.returncode == 0 and "bundled/config.yaml" in done.stdout, done.stdout
    assert "slower" not in done.stdout and "not built" not in done.stdout, done.stdout
    npz, lmdb = (
        [record["tokens"].tolist() for record in shardsmith.open(folder / "results", format=format)]
        for format in ("npz", "lmdb")
    )
    assert npz and npz == lmdb


if __name__ == "__main__":
    check_modules()
    with tempfile.TemporaryDirectory() as empty:
        check_main_job(Path(empty))
