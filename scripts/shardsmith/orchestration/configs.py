"""Finds the config of a run, and the workflow that comes with the package."""

from pathlib import Path

from shardsmith.core.errors import without_traceback
from shardsmith.pipeline.config import read

CONFIG = "config.yaml"


def workflow_folder() -> Path:
    """The folder with the Snakefile: within a wheel, or the checkout of an editable install."""
    package = Path(__file__).parent.parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parent.parent


def default_config(workflow: Path, folder: Path = Path()) -> str:
    """The config in the working directory, or else the example that comes with the workflow."""
    path = (folder if (folder / CONFIG).exists() else workflow) / CONFIG
    with without_traceback():
        read(path)  # Snakemake's own message would not say where a fault is
    return str(path)
