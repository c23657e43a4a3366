"""All use of Snakemake's and its SLURM plugin's internals. tests/workflow/test_internals.py fails if one goes."""

from collections.abc import Callable
from typing import Any


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replace a function of `owner` by `wrapper`, which gets the original as its first argument."""
    original = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **options: wrapper(original, *arguments, **options))
