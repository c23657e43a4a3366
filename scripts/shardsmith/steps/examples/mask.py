"""Turns the trained stretches of each text into a mask of its tokens, or into the columns of a preference pair."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.chat.literal import LiteralEncoder
from shardsmith.chat.offsets import Offsets
from shardsmith.core import arrays
from shardsmith.core.column_names import IDS, MASK, PAIR, TOKENS
from shardsmith.core.ragged import Ragged
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.steps.examples import CHOSEN, LITERALS, REJECTED, RENDERED, SPANS
from shardsmith.steps.examples.render import Render
from shardsmith.steps.tokenize.encode import Encode


@dataclass(frozen=True)
class Mask(Stage):
    VERSION: ClassVar[int] = 2

    encode: Encode
    """The stage before this one. An EOS that it adds is trained, and a BOS is not."""
    render: Render | None
    """The one before that, for conversations."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        others = [field for field in given if not field.name.startswith((IDS, RENDERED, SPANS, LITERALS))]
        if IDS + TOKENS in given.names:
            return pa.schema([given.field(IDS + TOKENS), (MASK, pa.large_list(pa.int8())), *others])
        return pa.schema([*((IDS + name, given.field(IDS + CHOSEN).type) for name in PAIR), *others])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            schema = self.schema(block.schema, context)
            if MASK in schema.names:
                made = list(self._masked(block, TOKENS, context))
            else:
                made = _pair(self._masked(block, CHOSEN, context), self._masked(block, REJECTED, context))
            columns = [*(piece.to_lists() for piece in made), *(block[name] for name in schema.names[len(made) :])]
            block = pa.record_batch(columns, schema)
            if MASK not in schema.names:
                block = context.keep_only(block, np.all([np.diff(piece.offsets) for piece in made[1:]], 0), "untrained")
            yield block
        if self.render and context.metrics.encoding:
            context.metrics.encoding.special_tokens = None  # Whether there is a BOS is for the template to say.

    def _masked(self, block: pa.RecordBatch, name: str, context: Context) -> tuple[Ragged, Ragged]:
        """The ids of a text, and their mask."""
        ids, texts, spans = (Ragged.from_arrow(block[prefix + name]) for prefix in (IDS, RENDERED, SPANS))
        own_encoders = {}
        if self.render and len((literals := Ragged.from_arrow(block[LITERALS + name])).values):
            encode = self._literal_encoder(self.render, context).encode
            rows = list(map(ids.__getitem__, range(len(ids))))
            for row in np.flatnonzero(np.diff(literals.offsets)).tolist():
                own_encoders[row] = partial(encode, texts[row].tobytes(), set(literals[row].tolist()))
                rows[row] = own_encoders[row]([(0, len(texts[row]))]).values
            ids = Ragged.from_rows(rows, ids.values.dtype)
        before = self.encode.encoder(context).marks.gets_bos(texts)
        after, lengths = int(bool(self.encode.eos)), np.diff(ids.offsets)
        inner = _stretches(ids, before.astype(np.int64), lengths - after) if before.any() or after else ids
        mask, straddling = self._offsets(context).cover(texts, inner, spans, own_encoders)
        if straddling and name != REJECTED:
            context.metrics.counts.other["straddling"] += straddling
        every = np.ones(len(ids), np.bool_)
        return ids, Ragged(mask, inner.offsets).framed(0 if before.any() else None, before, 1 if after else None, every)

    def _offsets(self, context: Context) -> Offsets:
        if (key := f"offsets {self.encode}") not in context.shared:
            encoder = self.encode.encoder(context)
            context.shared[key] = Offsets(encoder.tokenizer, encoder.encode_unchecked)
        offsets: Offsets = context.shared[key]
        return offsets

    def _literal_encoder(self, render: Render, context: Context) -> LiteralEncoder:
        if (key := f"literal encoder {render}") not in context.shared:
            renderers, model = render.renderers(context), self.encode.model.for_encoding(context.cache)
            controls = {*renderers.usual.control_tokens, *renderers.with_tools.control_tokens}
            tokenizer = self.encode.encoder(context).tokenizer
            context.shared[key] = LiteralEncoder(model, tokenizer, controls, self.encode.engine == "auto")
        encoder: LiteralEncoder = context.shared[key]
        return encoder


def _pair(chosen: tuple[Ragged, Ragged], rejected: tuple[Ragged, Ragged]) -> list[Ragged]:
    """The prompt ends before the first token that is trained on either side, or in which the sides differ."""
    sides, zeros = (chosen[0], rejected[0]), np.zeros(len(chosen[0]), np.int64)
    untrained = [_first_of(mask) for _, mask in (chosen, rejected)]
    heads = [_stretches(ids, zeros, np.minimum(*untrained)) for ids in sides]
    shared = _first_of(Ragged(heads[0].values != heads[1].values, heads[0].offsets))
    ends = [np.diff(ids.offsets) for ids in sides]
    answers = (
        _stretches(ids, shared, np.where(first < end, end, shared))
        for ids, first, end in zip(sides, untrained, ends, strict=True)
    )
    return [_stretches(sides[0], zeros, shared), *answers]


def _first_of(flags: Ragged) -> NDArray[np.int64]:
    """The place of the first flag that is set in each row, or else the row's length."""
    places = np.append(np.flatnonzero(flags.values), len(flags.values))
    firsts: NDArray[np.int64] = np.minimum(places[np.searchsorted(places, flags.offsets[:-1])], flags.offsets[1:])
    return firsts - flags.offsets[:-1]


def _stretches(rows: Ragged, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> Ragged:
    runs = np.stack([starts, ends - starts, np.diff(rows.offsets) - ends], axis=1).ravel()
    return Ragged(rows.values[np.repeat(np.tile([False, True, False], len(rows)), runs)], arrays.running(ends - starts))
