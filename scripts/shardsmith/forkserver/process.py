"""Sets up the process in which a job runs. Cheap to import."""

import gc
import os
import sys
from contextlib import suppress


class WithoutPandas:
    """Arrow would import pandas at its first conversion, which takes longer than many a job."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("jobs do without pandas", name=name)


def is_of_rule(message: bytes, rule: str) -> bool:
    """Whether a job belongs to this rule. Parsing the message would import the classes in it."""
    return message.startswith(b'{"rule":"%s"' % rule.encode())


def prepare(allows_pandas: bool) -> None:
    """Call before any library is imported."""
    if not allows_pandas:
        sys.meta_path.insert(0, WithoutPandas())
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Our own jobs have one core, and do no linear algebra.
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # as Snakemake sets it for a job
    gc.set_threshold(100_000)  # Nearly all objects come from imports, and stay.


def runs_users_code(message: bytes) -> bool:
    return message.startswith(b'{"plugins"')


def run(message: bytes) -> int:
    """Do the job, and return the exit status."""
    from shardsmith.pipeline.job_main import main

    if is_of_rule(message, "encode"):
        _keep_freed_memory()
    status = main(message)
    gc.freeze()
    return status


def return_freed_memory() -> None:
    """Loading a tokenizer leaves hundreds of megabytes that glibc would not give back by itself."""
    _call_glibc("malloc_trim", 0)


def _keep_freed_memory() -> None:
    """glibc would hand each block's memory back to the system, which must then clear it for the next block."""
    trim_threshold, mmap_threshold = -1, -3  # from malloc.h
    _call_glibc("mallopt", trim_threshold, 512 << 20)
    _call_glibc("mallopt", mmap_threshold, 32 << 20)


def _call_glibc(name: str, *arguments: int) -> None:
    with suppress(ImportError, OSError, AttributeError):
        import ctypes

        getattr(ctypes.CDLL(None), name)(*arguments)
