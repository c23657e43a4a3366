"""Keeps the user's plugins and transforms, which planning runs, from changing what a host workflow imports."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType


class UserImports:
    """Such a file adds its folder to `sys.path`, to import the modules beside it. Both are hidden between uses."""

    def __init__(self) -> None:
        self._folders: list[str] = []
        self._modules: dict[str, ModuleType] = {}

    @contextmanager
    def visible(self) -> Iterator[None]:
        path, modules = list(sys.path), dict(sys.modules)
        sys.path += self._folders
        sys.modules.update(self._modules)
        try:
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
        """A library that is installed somewhere below such a folder does not count."""
        attributes = getattr(module, "__dict__", {})
        top = name.partition(".")[0]
        files = [file] if isinstance(file := attributes.get("__file__"), str) else attributes.get("__path__", ())
        return any(
            Path(file).is_relative_to(Path(folder, top)) or Path(file) == Path(folder, f"{top}.py")
            for folder in self._folders
            for file in files
        )
