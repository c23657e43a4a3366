"""The steps of a run, a folder for each, and the registry of those that a config can name. Cheap to import."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from shardsmith.engine.step import Step

_Step = TypeVar("_Step", bound="type[Step]")
_FILTERS = "fineweb fineweb2 gopher_repetition gopher_quality c4 fineweb_quality length language".split()
_MODULES = {
    "where": "where.step",
    "extract": "extract.step",
    "image": "image.step",
    "transform": "transform.step",
    **dict.fromkeys(_FILTERS, "filters.step"),
    "dedup": "dedup.step",
    "score": "score.step",
    "dedup_lines": "dedup_lines.step",
    "dedup_substrings": "dedup_substrings.step",
    "decontaminate": "decontaminate.step",
    "urls": "urls.step",
    "redact": "redact.step",
    "top": "top.step",
}
"""Where our own steps register themselves. A module is imported only if the config names its step."""
_registered: dict[str, "type[Step]"] = {}

# Every job needs the rules, which these folders declare. They are in the usual order of the data.
for _folder in (
    "read",
    "urls",
    "extract",
    "image",
    "transform",
    "filters",
    "classifiers",
    "score",
    "tokenize",
    "decontaminate",
    "dedup",
    "mixture",
    "examples",
    "shuffle",
    "write",
    "publish",
):
    import_module(f"{__name__}.{_folder}")


def register(name: str) -> Callable[[_Step], _Step]:
    """Make a class the step that a config calls `name`."""

    def add(kind: _Step) -> _Step:
        if name in _MODULES and not kind.__module__.startswith(f"{__name__}."):
            raise ValueError(f"`{name}` is one of Shardsmith's own steps. Choose another name")
        kind.name, _registered[name] = name, kind
        return kind

    return add


def forget_plugins() -> None:
    """One config's plugins must not serve the next config of the same process."""
    for name in _registered.keys() - _MODULES.keys():
        del _registered[name]


def names() -> list[str]:
    return list(dict.fromkeys([*_MODULES, *_registered]))


def named(name: str) -> "type[Step]":
    if name in _MODULES:
        import_module(f"{__name__}.{_MODULES[name]}")
    return _registered[name]
