"""What the passes of a step that cuts repeated text hand on. Cheap to import."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Index = dict[str, Path]
"""The files that a part's keys were written to, by their suffixes."""


class Found(NamedTuple):
    """Rows of a start and a stop within the bytes of a block's texts."""

    repeats: NDArray[np.int64]
    """The repeated pieces, which the report counts."""
    cuts: NDArray[np.int64]
    """All that is cut."""
