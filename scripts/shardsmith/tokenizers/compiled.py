"""What the compiled encoders share: importing their module, and the file that a model is saved in."""

import json
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.errors import InputError
from shardsmith.tokenizers.base import Unsupported

FILE_VERSION = 1
"""Raise it whenever a saved model's fields or their meaning change."""


def import_compiled(name: str) -> ModuleType:
    """Raises Unsupported."""
    if sys.byteorder != "little":
        raise Unsupported("this machine is big-endian")
    try:
        return import_module(name)
    except ImportError:
        raise Unsupported("the compiled encoder was not built (install again with a C compiler)") from None


def save_tables(path: Path, kind: str, settings: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
    """Write an uncompressed .npz file, in which each array has a checksum."""
    header = json.dumps({"kind": kind, "version": FILE_VERSION, "settings": settings})
    with path.open("wb") as file:
        np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)  # type: ignore[arg-type]


@contextmanager
def saved_tables(path: Path, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, NDArray[Any]]]]:
    """Yield the settings and arrays of a file. If they prove unfit within the block, the error names the file."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = dict(archive)
        header = json.loads(arrays.pop("header").tobytes())
        if (header["kind"], header["version"]) != (kind, FILE_VERSION):
            raise ValueError(f"it has version {header['version']} of the {header['kind']} tables")
        yield header["settings"], arrays
    except (OSError, EOFError, ValueError, LookupError, TypeError, RuntimeError, zipfile.BadZipFile) as error:
        problem = f"does not hold version {FILE_VERSION} of the {kind} encoder's tables ({error})"
        raise InputError(str(path), problem, "Delete it, and run again") from None
