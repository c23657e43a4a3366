"""Imports Snakemake without the libraries that our runs do not use, which would take over half of its start.

Only `shardsmith run` does this. Each library is out of reach for one import, and anybody can import it afterwards.
The user's code never gets a module that was imported without them.
"""

import pkgutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module, reload
from itertools import chain
from types import ModuleType
from typing import Any

from shardsmith.orchestration.internals import wrap

OPTIONAL = {
    "smart_open": ("requests", "boto3", "paramiko", "azure", "google"),  # It opens our rule files, which are local.
    "yte": ("numpy",),  # It reads profiles.
    "tabulate": ("wcwidth",),  # It lays out the names of our rules.
    "docutils.parsers.rst.directives.images": ("PIL",),  # Our rules have no captions, and so no images to scale.
}
"""Snakemake's libraries, each with those that it imports if they are installed."""

_lean: dict[str, dict[str, ModuleType]] = {}
"""The modules of each of Snakemake's libraries that was imported without those."""


def import_snakemake() -> None:
    if "snakemake" in sys.modules:
        return
    for name, unused in OPTIONAL.items():
        if name not in sys.modules:
            _import_with(name, dict.fromkeys(unused))
            _lean[name] = {own: module for own, module in sys.modules.items() if f"{own}.".startswith(f"{name}.")}
    _import_with("snakemake.persistence", _without_database())
    _defer("snakemake.persistence.db", "DbPersistence", lambda: reload(sys.modules["snakemake.persistence"]))
    _defer("snakemake_executor_plugin_slurm.efficiency_report", "create_efficiency_report")  # It needs pandas.
    with _packages_listed_once():
        import_module("snakemake.cli").get_argument_parser()  # That loads the plugins.


@contextmanager
def whole_libraries() -> Iterator[None]:
    """Hide the lean libraries, so that an import gives a whole one, such as a smart_open that can open URLs."""
    hidden = {name: modules for name, modules in _lean.items() if sys.modules.get(name) is modules[name]}
    for own in chain(*hidden.values()):
        sys.modules.pop(own, None)
    try:
        yield
    finally:
        for name in hidden.keys() - sys.modules.keys():
            sys.modules.update(hidden[name])


@contextmanager
def _packages_listed_once() -> Iterator[None]:
    """Snakemake would list all installed packages for each kind of plugin."""
    search, found = pkgutil.iter_modules, list(pkgutil.iter_modules())
    wrap(pkgutil, "iter_modules", lambda _, *where, **how: search(*where, **how) if where or how else iter(found))
    try:
        yield
    finally:
        pkgutil.iter_modules = search


def _without_database() -> dict[str, ModuleType]:
    """A job's record is an SQLModel. Unless it is kept in a database, the pydantic model beneath that is enough."""
    from pydantic import BaseModel, Field

    return {
        "sqlalchemy": _module("sqlalchemy", JSON=None, Column=lambda kind: None),
        "sqlmodel": _module("sqlmodel", SQLModel=BaseModel, Field=lambda sa_column, **options: Field(**options)),
    }


def _import_with(name: str, stand_ins: Mapping[str, ModuleType | None]) -> None:
    """Import a module while these stand for others. None stands for one that is not installed."""
    absent: dict[str, Any] = {other: module for other, module in stand_ins.items() if other not in sys.modules}
    sys.modules.update(absent)
    try:
        import_module(name)
    finally:
        for other in absent:
            del sys.modules[other]


def _defer(name: str, function: str, prepare: Callable[[], object] = lambda: None) -> None:
    """Import a module only when this function of it is called, which must be all that is taken from it."""

    def call(*arguments: Any, **options: Any) -> Any:
        if sys.modules[name] is stand_in:
            del sys.modules[name]
            prepare()
        return getattr(import_module(name), function)(*arguments, **options)

    stand_in = sys.modules[name] = _module(name, **{function: call})


def _module(name: str, **members: object) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(members)
    return module
