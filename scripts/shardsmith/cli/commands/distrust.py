"""Keeps a repair from running the code of whoever made the data set.

They chose the config and the working directory, and may have filled that directory too.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK, users_cache
from shardsmith.orchestration.configs import workflow_folder
from shardsmith.pipeline.config import Config
from shardsmith.steps.transform.settings import calls_in

_SNAKEMAKE = ".snakemake"
_CONDA_PREFIX = "SNAKEMAKE_CONDA_PREFIX"
_SEARCH_PATHS = "PATH", "PYTHONPATH", "LD_LIBRARY_PATH"


def refuse_their_plugins(where: str, config: Mapping[str, Any]) -> None:
    """Call it before the config is validated, which loads them."""
    if config.get("plugins"):
        raise _refusal(where, f"would run the code {config['plugins']!r}, which its manifest names")


def refuse_their_code(where: str, config: Config, directory: Path, output: Path) -> None:
    """Call it before planning, which runs a transform, and before Snakemake is imported."""
    if danger := next(_dangers(config, directory, output), None):
        raise _refusal(where, danger)


def _refusal(where: str, danger: str) -> ShardsmithError:
    return ShardsmithError(
        f"{where}: repairing it {danger}. Nothing was changed. If you trust that file, add --allow-transform."
    )


def safe_options() -> list[str]:
    """Snakemake would prefer a profile in the working directory to ours."""
    return ["--workflow-profile", str(workflow_folder() / "profiles/default")]


def safe_environment(directory: Path) -> dict[str, str]:
    """With these variables, no program, library, module or conda environment is looked for in that directory."""
    found = {name: os.environ[name].split(os.pathsep) for name in _SEARCH_PATHS if os.environ.get(name)}
    variables = {name: os.pathsep.join(map(os.path.abspath, filter(None, paths))) for name, paths in found.items()}
    if any((directory / _SNAKEMAKE / "conda").glob("*")) and not os.environ.get(_CONDA_PREFIX):
        variables[_CONDA_PREFIX] = str(users_cache().absolute() / "conda")
    return variables | {"PYTHONSAFEPATH": "1"}  # A cluster job starts with `python -m snakemake`.


def _dangers(config: Config, directory: Path, output: Path) -> Iterator[str]:
    yield from (f"would run the code {call.call!r}, which its manifest names" for call in calls_in(config))
    for folder in Path.cwd(), directory:
        if os.path.lexists(modules := folder / _SNAKEMAKE / "pip-deployments"):
            yield f"would let Snakemake import the modules in {modules}"
    links = [*_links(directory / _SNAKEMAKE), *(link for link in _links(output / WORK) if not link.is_dir())]
    yield from (f"could write or delete through the link {link}" for link in links)


def _links(folder: Path) -> Iterator[Path]:
    """The cache is searched even if it is a link. The conda environments are not, since they are not used."""
    if not folder.is_dir():
        return
    for entry in list(os.scandir(folder)):
        if entry.is_symlink():
            yield Path(entry)
        if (folder.name, entry.name) == (WORK, "cache") or (
            entry.is_dir(follow_symlinks=False) and (folder.name, entry.name) != (_SNAKEMAKE, "conda")
        ):
            yield from _links(Path(entry))
