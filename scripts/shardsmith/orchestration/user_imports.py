"""Keeps the user's plugins and transforms, which planning runs, from changing what a host workflow imports."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from shardsmith.orchestration.internals import imports


class UserImports:
    """Hides, between uses, the folders that the user's files add to `sys.path` and the modules found there."""

    def __init__(self) -> None:
        self._folders: list[str] = []
        self._modules: dict[str, ModuleType] = {}

    @contextmanager
    def visible(self) -> Iterator[None]:
        path, modules = list(sys.path), dict(sys.modules)
        sys.path += self._folders
        sys.modules.update(self._modules)
        try:
            with imports.whole_libraries():
                yield
        finally:
            self._folders = [folder for folder in sys.path if folder not in path]
            sys.path[:] = path
            fresh = {name: module for name, module in list(sys.modules.items()) if module is not modules.get(name)}
            self._modules = {name: module for name, module in fresh.items() if self._lies_in_folders(name, module)}
            for name in self._modules:
                del sys.modules[name]
            sys.modules.update({name: modules[name] for name in self._modules.keys() & modules.keys()})

    def _lies_in_folders(self, name: str, module: ModuleType) -> bool:
        """Return whether a module was found in one of the folders. A library installed below one was not."""
        attributes = getattr(module, "__dict__", {})
        top = name.partition(".")[0]
        files = [file] if isinstance(file := attributes.get("__file__"), str) else attributes.get("__path__", ())
        return any(
            Path(file).is_relative_to(Path(folder, top)) or Path(file) == Path(folder, f"{top}.py")
            for folder in self._folders
            for file in files
        )
