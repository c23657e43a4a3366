"""The filter `language`, through py3langid."""

import difflib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from shardsmith.core import blocks
from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.steps.filters.texts import texts_of

EXCERPTS, EXCERPT_BYTES = 8, 200
"""A longer document is judged by this many excerpts, evenly spaced."""
SHARPNESS = 3
"""py3langid's probabilities are raised to this power, and scaled to add up to 1 again.

As they come, they are far lower than the share of right guesses on short texts, where many languages get a little each.
Even so, short texts suffer: of English news cut to 50 characters 98% stay, and cut to 20 only 78%.
"""


@dataclass(frozen=True)
class Language(Stage):
    column: str
    keep: list[str]
    min_score: float | None

    VERSION = 2

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        known = sorted(_model().labels)
        for code in self.keep:
            if code not in known:
                near = difflib.get_close_matches(code.lower()[:2], known, n=1, cutoff=1)
                cure = f"Did you mean `{near[0]}`? " if near else ""
                raise ShardsmithError(f"`filters`: there is no language {code!r}. {cure}The codes: {' '.join(known)}.")
        return given

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            context.metrics.thresholds |= {
                "language:keep": ", ".join(self.keep),
                "language:min_score": f"at least {self.min_score or 0:g}",
            }
            yield self._kept(block, context)

    def _kept(self, block: pa.RecordBatch, context: Context) -> pa.RecordBatch:
        texts = texts_of(block, self.column)
        failed = np.array([self._failed_rule(excerpts(texts[row].data)) for row in range(len(block))])

        def note(row: int) -> str:
            return "{}, score {:.2f}".format(*identify(excerpts(texts[row].data), self.keep))

        for key in "keep", "min_score":
            context.count_dropped(block, failed == key, f"language:{key}", note)
        return blocks.where(block, failed == "")

    def _failed_rule(self, text: str) -> str:
        """A score is never below the library's probability, so few texts need the slower ranking of all languages."""
        (code, probability), least = _model().classify(text), self.min_score or 0
        if code not in self.keep:
            return "keep"
        return "" if probability >= least or identify(text, self.keep)[1] >= least else "min_score"


def identify(text: str, keep: list[str]) -> tuple[str, float]:
    """The likeliest language of a text, and its score or, if it is kept, that of all kept ones together."""
    codes, probabilities = zip(*_model().rank(text), strict=True)
    scores = np.array(probabilities) ** SHARPNESS
    return codes[0], float(scores[np.isin(codes, keep if codes[0] in keep else codes[:1])].sum() / scores.sum())


def excerpts(text: memoryview) -> str:
    if len(text) > EXCERPTS * EXCERPT_BYTES:
        starts = (number * (len(text) - EXCERPT_BYTES) // (EXCERPTS - 1) for number in range(EXCERPTS))
        text = memoryview(b" ".join(text[start : start + EXCERPT_BYTES] for start in starts))
    return str(text, "utf-8", "ignore")


@cache
def _model() -> Any:
    try:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier
    except ImportError:
        cure = "Install it with `pip install '.[language]'` in Shardsmith's folder"
        raise ShardsmithError(f"The filter `language` needs the extra of that name. {cure}.") from None
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
