"""Finds the config of a run, and the workflow that comes with the package. Cheap to import."""

import os
from pathlib import Path

from shardsmith.core.errors import without_traceback
from shardsmith.core.files import WORK

CONFIG = "config.yaml"
_PUBLISHED_JSON = ("manifest.json", "index.json", "tokenizer.json")


def is_config(argument: str) -> bool:
    """Return whether a word on the command line names a config, and not an option or a target."""
    is_output = argument.startswith("-") or WORK in argument or os.path.basename(argument) in _PUBLISHED_JSON
    return argument.lower().endswith((".yaml", ".yml", ".json")) and not is_output


def workflow_folder() -> Path:
    """Return the folder with the Snakefile: within a wheel, or the checkout of an editable install."""
    package = Path(__file__).parent.parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parent.parent


def default_config(workflow: Path, folder: Path = Path()) -> str:
    """Return the config in the working directory, or else the example that comes with the workflow."""
    from shardsmith.pipeline.config_file import read

    path = (folder if (folder / CONFIG).exists() else workflow) / CONFIG
    with without_traceback():
        read(path)  # Snakemake's own message would not say where a fault is
    return str(path)
