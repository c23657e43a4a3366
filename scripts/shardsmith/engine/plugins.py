"""The user's Python files that add steps and kinds of input. The planner loads them, and so does every job."""

import hashlib
import sys
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import ModuleType

from shardsmith.core.errors import InputError, ShardsmithError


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
        module = ModuleType(f"shardsmith.plugin_{found[path][:12]}")
        module.__file__, sys.modules[module.__name__] = str(file), module
        if str(file.parent) not in sys.path:
            sys.path.append(str(file.parent))
        try:
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))
        except Exception as error:
            frames = error.__traceback__ and error.__traceback__.tb_next
            shown = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
            raise ShardsmithError(f"In your code:\n{shown}\nThe plugin {path} could not be loaded.") from None
    return found


def load_unchanged(expected: Mapping[str, str]) -> None:
    for path, sha256 in load(expected).items():
        if sha256 != expected[path]:
            raise InputError(path, "was changed during the run", "Run again")
