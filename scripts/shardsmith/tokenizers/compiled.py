"""What the compiled encoders share: importing their module, and the file that a model is saved in."""

import fcntl
import json
import math
import mmap
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol, TypeVar

import numpy as np
import xxhash
from numpy.typing import NDArray

from shardsmith.core.errors import InputError
from shardsmith.core.lock import where_supported
from shardsmith.tokenizers.base import Unsupported

FILE_VERSION = 1
"""Raise it whenever a saved model's fields or their meaning change."""
MAGIC = b"shardsmith tables\n"
ALIGNMENT = 8
CHECKSUM_BYTES = 8


def import_compiled(name: str) -> ModuleType:
    """Raises Unsupported."""
    if sys.byteorder != "little":
        raise Unsupported("this machine is big-endian")
    try:
        return import_module(name)
    except ImportError:
        raise Unsupported("the compiled encoder was not built (install again with a C compiler)") from None


class Savable(Protocol):
    def save(self, path: Path) -> None: ...


Built = TypeVar("Built", bound=Savable)


def built_once(path: Path | None, build: Callable[[], Built], load: Callable[[Path], Built]) -> Built:
    """An encoder from the tables at `path`. The first process to need them builds them, while the others wait.

    Damaged tables are built again. Without a path, nothing is saved.
    """
    if path is None:
        return build()
    with suppress(InputError):
        return load(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "ab") as lock:
        with where_supported():
            fcntl.flock(lock, fcntl.LOCK_EX)
        with suppress(InputError):
            return load(path)
        encoder = build()
        encoder.save(path)
        return encoder


def save_tables(path: Path, kind: str, settings: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
    """Write MAGIC, a line of JSON, the arrays at aligned offsets, and the XXH3 of all that."""
    shapes = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
    header = {"kind": kind, "version": FILE_VERSION, "settings": settings, "arrays": shapes}
    content = bytearray(MAGIC + json.dumps(header).encode() + b"\n")
    for array in arrays.values():
        content += bytes(-len(content) % ALIGNMENT)
        content += array.tobytes()
    content += xxhash.xxh3_64_digest(content)
    draft = Path(f"{path}.{os.urandom(8).hex()}")  # Overwriting the file would crash a process that has mapped it.
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def saved_tables(path: Path, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, NDArray[Any]]]]:
    """Map a file, and yield its settings and arrays. If the block finds them unfit, the error names the file."""
    try:
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if content.read(len(MAGIC)) != MAGIC:
            raise ValueError("it is another kind of file")
        if xxhash.xxh3_64_digest(memoryview(content)[:-CHECKSUM_BYTES]) != content[-CHECKSUM_BYTES:]:
            raise ValueError("it is damaged")
        header = json.loads(content.readline())
        if (header["kind"], header["version"]) != (kind, FILE_VERSION):
            raise ValueError(f"it has version {header['version']} of the {header['kind']} tables")
        arrays, offset = {}, content.tell()
        for name, (dtype, shape) in header["arrays"].items():
            offset += -offset % ALIGNMENT
            arrays[name] = np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape)
            offset += arrays[name].nbytes
        yield header["settings"], arrays
    except (OSError, ValueError, LookupError, TypeError) as error:
        problem = f"cannot be loaded as version {FILE_VERSION} of the {kind} encoder's tables ({error})"
        raise InputError(str(path), problem, "Delete it, and run again") from None
