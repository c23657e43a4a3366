"""All use of the internals of Snakemake and of its SLURM plugin.

Each function that is patched has a test that fails without the patch, or a benchmark. docs/reuse.md lists them.
"""

from collections.abc import Callable
from typing import Any


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replace a function of `owner` by `wrapper`, which gets the original as its first argument."""
    original = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **options: wrapper(original, *arguments, **options))
