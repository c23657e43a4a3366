"""What the report shows of a numeric column: how its values are distributed, and the records next to each cut."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from shardsmith.core import arrays, blocks
from shardsmith.engine import excerpts, fields
from shardsmith.engine.samples import Sample
from shardsmith.engine.stage import Stage

if TYPE_CHECKING:
    from shardsmith.engine.context import Context

SAMPLES = 2
"""How many records are kept on each side of a cut."""
_MOST_BINS = 1024
_MOST_COLUMNS = 8
"""A step that gives more numeric columns than these gives features rather than scores."""
_SIGN = np.uint64(1 << 63)
Measure = Callable[[Any], Any]
"""Maps a score, or an array of them, to what should be least."""


def is_numeric(type: pa.DataType) -> bool:
    return bool(pa.types.is_integer(type) or pa.types.is_floating(type) or pa.types.is_decimal(type))


def values_of(block: pa.RecordBatch, path: str) -> NDArray[np.float64]:
    """Return a field as doubles, with NaN for null and without negative zeros."""
    column = fields.take(block, path)
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        column = column.cast(pa.float64())
    return np.where(arrays.valid(column), arrays.numbers(column).astype(np.float64) + 0.0, np.nan)


def keys_of(values: NDArray[np.float64]) -> NDArray[np.uint64]:
    """Return integers that are in the same order as the values."""
    bits = values.view(np.uint64)
    return np.where(bits >= _SIGN, ~bits, bits | _SIGN)


def values_at(keys: NDArray[np.uint64]) -> NDArray[np.float64]:
    """The inverse of `keys_of`."""
    return np.where(keys >= _SIGN, keys ^ _SIGN, ~keys).view(np.float64)


@dataclass
class Scored:
    score: float
    sample: Sample


@dataclass
class Cut:
    label: str
    value: float | None
    """None where it lies among the records without a score."""
    passed: int = 0
    passing: list[Scored] = field(default_factory=list)
    failing: list[Scored] = field(default_factory=list)
    """Those two have the records that are nearest to it."""

    def distance(self, score: Any) -> Any:
        return abs(score - self.value)


@dataclass
class Scores:
    """The values of one field at one step."""

    name: str
    step: str
    cuts: list[Cut] = field(default_factory=list)
    bins: list[int] = field(default_factory=list)
    """The values' keys in order, without their last `shift` bits. So no range need be known beforehand."""
    counts: list[int] = field(default_factory=list)
    shift: int = 0
    missing: int = 0
    """The values that are null or not finite."""
    lowest: list[Scored] = field(default_factory=list)
    highest: list[Scored] = field(default_factory=list)

    @property
    def key(self) -> tuple[str, ...]:
        """The parts that agree in it are shown as one."""
        return self.name, self.step, *(f"{cut.label} {cut.value}" for cut in self.cuts)

    @property
    def samples(self) -> list[Scored]:
        return [*self.lowest, *self.highest, *(scored for cut in self.cuts for scored in (*cut.passing, *cut.failing))]

    def add(self, block: pa.RecordBatch, passes: Sequence[NDArray[np.bool_]] = ()) -> None:
        """`passes` has a mask for each cut."""
        values = values_of(block, self.name)
        is_finite = np.isfinite(values)
        self.missing += len(block) - int(is_finite.sum())
        if is_finite.any():
            self.add_bins(keys_of(values[is_finite]), np.ones(int(is_finite.sum()), np.int64), 0)
        self.lowest = _with_least(self.lowest, block, values, is_finite, lambda score: score)
        self.highest = _with_least(self.highest, block, values, is_finite, lambda score: -score)
        for cut, mask in zip(self.cuts, passes, strict=True):
            cut.passed += int(mask.sum())
            if cut.value is not None:
                cut.passing = _with_least(cut.passing, block, values, is_finite & mask, cut.distance)
                cut.failing = _with_least(cut.failing, block, values, is_finite & ~mask, cut.distance)

    def add_bins(self, bins: ArrayLike, counts: ArrayLike, shift: int) -> None:
        """Bins are widened until they are few enough, so the result does not depend on the order of the calls."""
        widest = max(shift, self.shift)
        sides = (bins, shift), (self.bins, self.shift)
        keys = np.concatenate([np.asarray(keys, np.uint64) >> np.uint64(widest - bits) for keys, bits in sides])
        if not len(keys):
            return
        order = np.argsort(keys)
        keys, weights = keys[order], np.append(counts, self.counts).astype(np.int64)[order]
        # Two neighbours fall into one bin once the highest bit in which they differ is shifted out.
        differences = keys[1:] ^ keys[:-1]
        extra = int(np.partition(differences, -_MOST_BINS)[-_MOST_BINS]).bit_length() if len(keys) > _MOST_BINS else 0
        starts = np.flatnonzero(np.append(True, differences >> np.uint64(extra) > 0))
        self.bins, self.counts = (keys[starts] >> np.uint64(extra)).tolist(), np.add.reduceat(weights, starts).tolist()
        self.shift = widest + extra


def _with_least(
    kept: list[Scored], block: pa.RecordBatch, values: NDArray[np.float64], mask: NDArray[np.bool_], measure: Measure
) -> list[Scored]:
    """Return the records whose scores measure least, among those kept so far and the rows of the mask."""
    bound = measure(kept[-1].score) if len(kept) == SAMPLES else np.inf
    if not len(rows := np.flatnonzero(mask & (measure(values) < bound))):
        return kept
    rows = rows[np.argsort(measure(values[rows]), kind="stable")[:SAMPLES]]
    starts, widths = (column.to_pylist() for column in excerpts.of_rows(block, rows).columns)
    texts = ("" if width else excerpts.text_of(start, 0, str) for start, width in zip(starts, widths, strict=True))
    chosen = zip(values[rows].tolist(), blocks.origins(block)[rows].tolist(), texts, strict=True)
    found = (Scored(score, Sample(origin, text=text)) for score, origin, text in chosen)
    return _least([*kept, *found], measure)


def _least(found: Iterable[Scored], measure: Measure) -> list[Scored]:
    return sorted(found, key=lambda scored: measure(scored.score))[:SAMPLES]


def merge(total: list[Scores], further: Iterable[Scores]) -> None:
    """Add the scores of further records to those of the same field and step."""
    for scores in further:
        if not (known := next((known for known in total if known.key == scores.key), None)):
            total.append(known := Scores(scores.name, scores.step, [Cut(cut.label, cut.value) for cut in scores.cuts]))
        known.add_bins(scores.bins, scores.counts, scores.shift)
        known.missing += scores.missing
        known.lowest = _least([*known.lowest, *scores.lowest], lambda score: score)
        known.highest = _least([*known.highest, *scores.highest], lambda score: -score)
        for cut, other in zip(known.cuts, scores.cuts, strict=True):
            cut.passed += other.passed
            cut.passing = _least([*cut.passing, *other.passing], cut.distance)
            cut.failing = _least([*cut.failing, *other.failing], cut.distance)


def noting(step: str, columns: Mapping[str, pa.DataType]) -> list[Stage]:
    """Return the stages that note the numeric ones among the columns that a step gives."""
    names = [name for name, type in columns.items() if is_numeric(type)][:_MOST_COLUMNS]
    return [NoteScores(step, names)] if names else []


@dataclass(frozen=True)
class NoteScores(Stage):
    step: str
    names: list[str]

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        found = [Scores(name, self.step) for name in self.names]
        for block in filter(len, given):
            for scores in found:
                scores.add(block)
            yield block
        merge(context.metrics.scores, found)
