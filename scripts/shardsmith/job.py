"""What a rule runs: `python -P job.py`, with the job as JSON on standard input.

The package is loaded from beside this file, so that the Python of a conda environment needs only the libraries.
"""

import gc
import importlib.util
import os
import shlex
import sys
from contextlib import suppress


def shell_command(python: str, message: str) -> str:
    return f"{shlex.join([python, '-P', __file__])} <<< {shlex.quote(message)}"


class WithoutPandas:
    """Arrow would import pandas at its first conversion, which takes longer than many a job."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("jobs do without pandas", name=name)


def keep_freed_memory() -> None:
    """glibc would hand each block's memory back to the system, which must then clear it for the next block."""
    trim_threshold, mmap_threshold = -1, -3  # from malloc.h
    with suppress(ImportError, OSError, AttributeError):
        import ctypes

        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 512 << 20)
        mallopt(mmap_threshold, 32 << 20)


def load_package() -> None:
    spec = importlib.util.spec_from_file_location("shardsmith", os.path.join(os.path.dirname(__file__), "__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules["shardsmith"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["shardsmith"])


if __name__ == "__main__":
    message = sys.stdin.buffer.read()
    if not message.startswith(b'{"step":"transform"'):  # the user's own function may import anything
        sys.meta_path.insert(0, WithoutPandas())
    # A job has one core, and does no linear algebra.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(100_000)  # nearly all objects come from imports, and stay
    if message.startswith(b'{"step":"encode"'):
        keep_freed_memory()
    load_package()
    from shardsmith.pipeline.steps import main

    status = main(message)
    gc.freeze()
    sys.exit(status)
