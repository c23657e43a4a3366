"""`max_length` and `overlong`: drops or truncates the records that have too many tokens."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.blocks import flags, named
from shardsmith.core.column_names import FIRST, IDS, MASK, PAIR
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage

_PROMPT, *_ANSWERS = (IDS + name for name in PAIR)


@dataclass(frozen=True)
class Overlong(Stage):
    """The limit holds for each token column by itself, or for the prompt of a preference pair with either answer."""

    max_length: int | None
    truncates: bool
    keeps_last: bool
    """Whether each record ends with an EOS, which truncating keeps. A conversation has none added."""
    row_length: int | None = None
    """A further limit for records with a mask, so that packing never cuts them."""
    has_pairs: bool = False

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            is_masked = MASK in block.schema.names
            if (limit := min(filter(None, [self.max_length, is_masked and self.row_length]), default=None)) is None:
                yield block
                continue
            names = _ANSWERS if self.has_pairs else named(block.schema, IDS)
            room = limit - _lengths(block[_PROMPT]) if self.has_pairs else np.full(len(block), limit)
            fits = np.all([_lengths(block[name]) <= room for name in names], axis=0)
            if not self.truncates or fits.all():
                yield _keep_only(block, fits, "overlong", context)
                continue
            keeps_last = self.keeps_last and _has_added_eos(context)
            can_fit = fits | (room > keeps_last)
            block, room = _keep_only(block, can_fit, "overlong", context), room[can_fit]
            is_cut = ~fits[can_fit]
            for name in [*names, *[MASK] * is_masked]:
                # A model that learnt the EOS after a cut would learn to stop in the middle of an answer.
                column = _truncated(block[name], room, keeps_last, clears_last=name == MASK)
                block = block.set_column(block.schema.get_field_index(name), name, column)
            if self.has_pairs:  # Answers that start alike may now be equal, and then teach nothing.
                is_equal = is_cut & _are_equal(*(block[name] for name in _ANSWERS))
                block, is_cut = context.keep_only(block, ~is_equal, "overlong"), is_cut[~is_equal]
            context.metrics.counts.other["truncated"] += int(np.count_nonzero(is_cut))
            yield block


@dataclass(frozen=True)
class DropUntrained(Stage):
    """Drops the records whose mask leaves nothing to train on. A first token is never predicted, so it is no help."""

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            if MASK in block.schema.names:
                offsets, trained = arrays.offsets(block[MASK]), np.flatnonzero(arrays.numbers(block[MASK]))
                has_any = np.searchsorted(trained, offsets[1:]) > np.searchsorted(trained, offsets[:-1] + 1)
                block = _keep_only(block, has_any, "untrained", context)
            yield block


def _keep_only(block: pa.RecordBatch, mask: NDArray[np.bool_], reason: str, context: Context) -> pa.RecordBatch:
    """A conversation counts as dropped only if all its examples are, so the first that stays becomes its first."""
    if MASK in block.schema.names and not (mask.all() or (is_first := flags(block, FIRST)).all()):
        marks = np.zeros(len(block), np.bool_)
        marks[np.lexsort((~mask, is_first.cumsum()))[is_first]] = True
        block = block.set_column(block.schema.get_field_index(FIRST), FIRST, arrays.of_flags(marks))
    return context.keep_only(block, mask, reason)


def _are_equal(one: pa.Array, other: pa.Array) -> NDArray[np.bool_]:
    is_equal: NDArray[np.bool_] = _lengths(one) == _lengths(other)
    if len(rows := np.flatnonzero(is_equal)):
        one, other = (arrays.take(side, arrays.of_numbers(rows)) for side in (one, other))
        differences = arrays.running(arrays.numbers(one) != arrays.numbers(other))
        is_equal[rows] = np.diff(differences[arrays.offsets(one)]) == 0
    return is_equal


def _has_added_eos(context: Context) -> bool:
    return context.metrics.tokenizer is None or context.metrics.tokenizer.added["eos"] is not None


def _lengths(column: pa.Array) -> NDArray[np.int64]:
    return np.diff(arrays.offsets(column))


def _truncated(column: pa.Array, room: NDArray[np.int64], keeps_last: bool, clears_last: bool) -> pa.Array:
    lengths = _lengths(column)
    excess = np.maximum(lengths - room, 0)
    tail = (excess > 0) * keeps_last
    # Each record is three runs of tokens: those that stay, those that are cut, and an EOS that stays.
    runs = np.stack([lengths - excess - tail, excess, tail], axis=1).ravel()
    values = arrays.numbers(column)[np.repeat(np.tile([True, False, True], len(lengths)), runs)]
    offsets = arrays.running(lengths - excess)
    if clears_last:
        values[offsets[1:][tail > 0] - 1] = 0
    return arrays.of_lists(arrays.of_numbers(values), offsets)
