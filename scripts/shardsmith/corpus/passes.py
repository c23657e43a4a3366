"""The passes whose verdicts `Select` applies, as the planner names them. Cheap to import."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shardsmith.stages.select import Pass, Verdicts

if TYPE_CHECKING:
    from shardsmith.stages.context import Context


@dataclass(frozen=True)
class HoldOut(Pass):
    """One side of `validation`."""

    marks_file: str
    """The part's `dedup.MARKS`."""
    share: float
    held_out: bool
    """Which side it selects."""

    def verdicts(self, context: Context) -> Verdicts:
        import numpy as np

        from shardsmith.corpus.digests import is_held_out

        draws = np.load(context.cache / self.marks_file)["draw"]
        return Verdicts((is_held_out(draws, self.share) == self.held_out).view(np.uint8), None)


@dataclass(frozen=True)
class Duplicates(Pass):
    marks_file: str
    copies_listing: str
    """Lists the files of the dedup jobs."""
    part: int
    """The part's number among all that were hashed."""
    keeps_repeats: bool = False
    """Whether a record that repeats an earlier one stays if that one does, as it does without `dedup`."""

    def verdicts(self, context: Context) -> Verdicts:
        import numpy as np

        from shardsmith.corpus.dedup import copies_in

        firsts = np.load(context.cache / self.marks_file)["first"]
        files = json.loads((context.cache / self.copies_listing).read_bytes())
        stays = np.ones(len(firsts), np.bool_)
        stays[copies_in([context.cache / file for file in files], self.part)] = False
        stays = stays[firsts] if self.keeps_repeats else stays & (firsts == np.arange(len(firsts)))
        return Verdicts(stays.view(np.uint8), "duplicate")
