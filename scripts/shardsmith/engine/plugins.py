"""The user's Python files that add steps and kinds of input. The planner loads them, and so does every job."""

import hashlib
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from inspect import CO_GENERATOR
from pathlib import Path
from types import ModuleType, TracebackType

from shardsmith.core.errors import InputError, ShardsmithError

_PREFIX = "shardsmith.plugin_"


def load(paths: Iterable[str]) -> dict[str, str]:
    """Run each file as a module, and return its SHA-256 by its path.

    The module's name has the hash in it. A fingerprint names the modules of its classes, so an edit to the file redoes
    the tasks that use them, and no others.
    """
    found = {}
    for path in paths:
        try:
            source = (file := Path(path).expanduser().absolute()).read_bytes()
        except OSError as error:
            raise InputError(path, f"cannot be read ({error.strerror})", "Check the path in `plugins`") from None
        found[path] = hashlib.sha256(source).hexdigest()
        module = ModuleType(f"{_PREFIX}{found[path][:12]}")
        module.__file__, sys.modules[module.__name__] = str(file), module
        if str(file.parent) not in sys.path:
            sys.path.append(str(file.parent))
        try:
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))
        except Exception as error:
            raise ShardsmithError(f"{_shown(error)}\nThe plugin {path} could not be loaded.") from None
    return found


def load_unchanged(expected: Mapping[str, str]) -> None:
    for path, sha256 in load(expected).items():
        if sha256 != expected[path]:
            raise InputError(path, "was changed during the run", "Run again")


@contextmanager
def explaining_errors() -> Iterator[None]:
    """Show an exception that has passed through a plugin's code as the plugin's, with the traceback from there."""
    try:
        yield
    except (ShardsmithError, MemoryError):
        raise
    except Exception as error:
        if not (frames := _last_entry(error)):
            raise
        file = frames.tb_frame.f_code.co_filename
        summary = traceback.format_exception_only(error)[-1].strip()
        raise ShardsmithError(f"{_shown(error)}\nYour plugin {file} failed: {summary}") from None


def _last_entry(error: Exception) -> TracebackType | None:
    """Return the traceback from where it last enters a plugin. A step's frames lie above those of all earlier steps."""
    frames, entry, was_inside = error.__traceback__, None, False
    while frames:
        module = frames.tb_frame.f_globals.get("__name__", "")
        is_inside = module.startswith(_PREFIX)
        if is_inside and not was_inside:
            entry = frames
        elif module.startswith("shardsmith.") and not is_inside and frames.tb_frame.f_code.co_flags & CO_GENERATOR:
            entry = None  # The plugin only asked for its next block.
        frames, was_inside = frames.tb_next, is_inside
    return entry


def _shown(error: Exception) -> str:
    return "In your code:\n" + "".join(traceback.format_exception(type(error), error, _last_entry(error))).rstrip()
