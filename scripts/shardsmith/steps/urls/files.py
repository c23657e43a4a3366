"""Which files are block lists. Cheap to import."""

from collections.abc import Sequence
from pathlib import Path, PurePath

from shardsmith.core.errors import InputError


def lists_among(names: Sequence[str]) -> list[str]:
    """Return the lists among the files of a folder or an archive. UT1's have other files beside their lists."""
    shown = [name for name in names if not any(part.startswith(".") for part in PurePath(name).parts)]
    return [name for name in shown if PurePath(name).name in ("domains", "urls")] or shown


def files_of(given: str) -> list[str]:
    path = Path(given).expanduser()
    if path.is_file():
        return [str(path)]
    names = sorted(str(file.relative_to(path)) for file in path.rglob("*") if file.is_file()) if path.is_dir() else []
    if not (names := lists_among(names)):
        cure = "`block` names local files or folders, and each file has a host or a URL on each line"
        raise InputError(given, "`urls` finds no list there", cure)
    return [str(path / name) for name in names]
