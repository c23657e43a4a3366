"""Loads and calls the user's function or class."""

import hashlib
import inspect
import json
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import pyarrow as pa

from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.engine.settings import require_known_keys
from shardsmith.steps.transform.dependencies import Recorder

_BY_KEYWORD = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY


@dataclass(frozen=True)
class Code:
    file: str
    function: str
    """The name of the function or class."""
    sha256: str
    """The checksum of the file with the code."""
    settings: str
    """The config's `with`, as JSON."""

    @classmethod
    def named(cls, name: str, settings: dict[str, Any]) -> "Code":
        """`name` is like tidy.py:clean."""
        file, _, function = name.rpartition(":")
        return cls(file, function, hashlib.sha256(_source(file)).hexdigest(), json.dumps(settings))

    def __str__(self) -> str:
        return f"{self.file}:{self.function}"

    def error(self, file: str, problem: str, cure: str) -> InputError:
        return InputError(file, f"your transform {self} {problem}", cure)


class Runner:
    """Does nothing before its first batch, so that a job without records loads no model."""

    def __init__(self, code: Code) -> None:
        self._code, self._settings = code, json.loads(code.settings)
        self._function: Callable[[pa.RecordBatch], Any] | None = None
        self.recorder = Recorder()

    def __call__(self, batch: pa.RecordBatch, file: str) -> pa.RecordBatch:
        """`file` names the input, for messages."""
        if self._function is None:
            self._function = self._with_settings(self.load())
        with self._users_code(f"failed on records of {file}"):
            result = self._function(batch)
        if isinstance(result, pa.Table):
            result = pa.record_batch([column.combine_chunks() for column in result.columns], schema=result.schema)
        if not isinstance(result, pa.RecordBatch):
            raise self._code.error(file, f"returned a {type(result).__name__}", "Return a pyarrow.RecordBatch")
        if len(set(names := result.schema.names)) < len(names):
            raise self._code.error(file, "returned two columns of one name", "Replace a column with `set_column`")
        return result

    def load(self) -> Callable[..., Any]:
        """Run the file as a module, and return the function or class. It can import the modules beside it."""
        code = self._code
        source, path = _source(code.file), Path(code.file).expanduser().absolute()
        if hashlib.sha256(source).hexdigest() != code.sha256:
            raise InputError(code.file, "was changed during the run", "Run again")
        module = ModuleType(f"shardsmith_transform_{code.sha256[:12]}")
        module.__file__, sys.modules[module.__name__] = str(path), module
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        with self._users_code("could not be loaded"):
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        self.recorder.add_named_files(module)
        self.recorder.add_settings(self._settings, path.parent)
        found: Callable[..., Any] | None = getattr(module, code.function, None)
        if not callable(found):
            names = [
                name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
            ]
            problem = f"has no function or class `{code.function}`; it defines {', '.join(names) or 'none'}"
            raise InputError(code.file, problem, "Name one after the colon in `transform`")
        self._check_signature(found)
        return found

    def _check_signature(self, found: Callable[..., Any]) -> None:
        code, is_class = self._code, isinstance(found, type)
        if is_class and "__call__" not in dir(found):
            raise InputError(code.file, f"the class `{code.function}` cannot be called", "Add `__call__(self, batch)`")
        try:
            signature = inspect.signature(found)
        except ValueError:  # Compiled code need not tell what it takes.
            return
        parameters = list(signature.parameters.values())[not is_class :]
        try:
            if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters):
                names = [parameter.name for parameter in parameters if parameter.kind in _BY_KEYWORD]
                require_known_keys(self._settings, names, "setting")
            signature.bind(*[None] * (not is_class), **self._settings)
        except (TypeError, ValueError) as error:
            given = "the settings of `with`" if is_class else "a batch and the settings of `with`"
            problem = str(error).removesuffix("?") + ("?" if str(error).endswith("?") else ".")
            raise ShardsmithError(f"Your transform {code}{signature} cannot take {given}: {problem}") from None

    def _with_settings(self, found: Callable[..., Any]) -> Callable[[pa.RecordBatch], Any]:
        if not isinstance(found, type):
            return partial(found, **self._settings)
        with self._users_code("could not be made"):
            instance: Callable[[pa.RecordBatch], Any] = found(**self._settings)
        return instance

    @contextmanager
    def _users_code(self, what: str) -> Iterator[None]:
        """The traceback starts at the user's own frame."""
        try:
            with self.recorder.watching():
                yield
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            frames = error.__traceback__
            while frames and frames.tb_frame.f_code.co_filename == __file__:
                frames = frames.tb_next
            shown = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
            summary = traceback.format_exception_only(error)[-1].strip()
            raise ShardsmithError(f"In your code:\n{shown}\nYour transform {self._code} {what}: {summary}") from None


def _source(file: str) -> bytes:
    try:
        return Path(file).expanduser().read_bytes()
    except OSError as error:
        raise InputError(file, f"cannot be read ({error.strerror})", "Check the path in `transform`") from None
