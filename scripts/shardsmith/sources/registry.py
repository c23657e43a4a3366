"""The kinds of input, by name and by suffix. Cheap to import."""

import re
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from shardsmith.sources.kind import Kind
from shardsmith.sources.streams.compression import SUFFIXES

_Kind = TypeVar("_Kind", bound=type[Kind])
_by_name: dict[str, Kind] = {}
_by_suffix: dict[str, Kind] = {}


def register(name: str) -> Callable[[_Kind], _Kind]:
    """Make a class the kind of input that a config calls `name`."""

    def add(declared: _Kind) -> _Kind:
        kind = declared()
        given = [kind.suffixes] if isinstance(kind.suffixes, str) else kind.suffixes
        kind.name, kind.title = name, kind.title or name
        kind.suffixes = [*(suffix.lower().removeprefix(".") for suffix in given), *kind.compressed_suffixes]
        _check(kind)
        _keep([*(other for other in _by_name.values() if other.name != name), kind])
        return declared

    return add


def _check(kind: Kind) -> None:
    if kind.name in _by_name and _is_built_in(_by_name[kind.name]):
        raise ValueError(f"`{kind.name}` is one of Shardsmith's own kinds of input. Choose another name")
    if kind.first_bytes is not None and not isinstance(re.compile(kind.first_bytes).pattern, bytes):
        raise TypeError('`first_bytes` must be bytes, such as rb"%PDF"')
    for suffix in kind.suffixes:
        if not suffix or "." in suffix:
            raise ValueError(f"`{suffix}` is not a suffix. Give what follows the last dot, apart from a compression's")
        if suffix in SUFFIXES:
            raise ValueError(f"`{suffix}` is the suffix of a compression, which every kind may have. Leave it out")
        if (other := _by_suffix.get(suffix)) and other.name != kind.name:
            raise ValueError(
                f"the suffix `{suffix}` belongs to the kind `{other.name}`. "
                f"Leave it out, and give the source `kind: {kind.name}`"
            )


def _keep(kinds: list[Kind]) -> None:
    candidates.cache_clear()
    compressed_suffixes.cache_clear()
    _by_name.clear()
    _by_suffix.clear()
    _by_name.update((kind.name, kind) for kind in kinds)
    _by_suffix.update((suffix, kind) for kind in kinds for suffix in kind.suffixes)


def _is_built_in(kind: Kind) -> bool:
    return kind.__module__.startswith(f"{__package__}.")


def forget_plugins() -> None:
    """One config's plugins must not serve the next config of the same process."""
    _keep(list(filter(_is_built_in, _by_name.values())))


def of_plugins() -> list[Kind]:
    return [kind for kind in _by_name.values() if not _is_built_in(kind)]


@cache
def candidates(named: Kind | None, is_binary: bool) -> list[Kind]:
    """Return the kinds that may claim a file with the suffix of `named`: the latest first, and plain text last."""
    kinds = (kind for kind in reversed(_by_name.values()) if kind is named or kind.may_overrule(named))
    return sorted((kind for kind in kinds if kind.is_binary == is_binary), key=lambda kind: kind.is_plain_text)


def names() -> list[str]:
    """Return the names that a config may give. An archive is always told by its suffix and content."""
    return sorted(name for name, kind in _by_name.items() if not kind.is_archive)


def named(name: str) -> Kind:
    return _by_name[name]


@cache
def compressed_suffixes() -> set[str]:
    """Return the suffixes that say that a file is compressed."""
    return {*SUFFIXES, *(suffix for kind in _by_name.values() for suffix in kind.compressed_suffixes)}


def with_suffix(suffix: str) -> Kind | None:
    return _by_suffix.get(suffix)


def may_be_media(kind: str | None) -> bool:
    """Return whether a source's `kind`, which overrules the suffixes of its files, leaves room for media."""
    return not kind or named(kind).is_media
