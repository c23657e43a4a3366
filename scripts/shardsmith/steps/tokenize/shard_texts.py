"""Lets `transform` and the filters work on a tokenized data set: its ids become text, and edited text becomes ids."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from shardsmith.core import arrays, blocks
from shardsmith.core.column_names import HIDDEN, IDS, MASK, ORIGIN, TEXT, TOKENS
from shardsmith.core.errors import InputError
from shardsmith.core.ragged import Ragged
from shardsmith.dataset.tokenizer import Tokenizer
from shardsmith.engine import digests, shard_reader
from shardsmith.engine.context import Context
from shardsmith.engine.specs import ShardRange
from shardsmith.engine.stage import Stage
from shardsmith.sources.arrays import array_of

_IDS, _TEXT = IDS + TOKENS, TEXT + TOKENS
UNKNOWN = "\U0010fffd"
"""Stands for an unknown token in decoded text, and becomes one again. Its usual spelling would become other tokens."""
_DIGEST = f"{HIDDEN}digest"
"""The hash of the text that a record's stored ids stand for."""
_SAMPLE = 8


@dataclass(frozen=True)
class DecodeField(Stage):
    """Puts a field of text in the place of the stored token columns. It follows `Restore`."""

    location: str
    field: str
    """If the data set has kept its text under this name, nothing is decoded."""
    token_columns: list[str]

    is_slow = True

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        kept = [field for field in given if field.name not in self.token_columns]
        decoded = [(self.field, pa.large_string())] * all(field.name != self.field for field in kept)
        return pa.schema([*kept, *decoded, (_DIGEST, pa.uint64())])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for stored in filter(len, given):
            block = stored.drop_columns(self.token_columns)
            if self.field not in block.schema.names:
                block = block.append_column(self.field, self._decoded(Ragged.from_arrow(block[_IDS]), context))
            columns = [*block.columns, arrays.of_numbers(_digests(block[self.field]))]
            yield pa.record_batch(columns, schema=self.schema(stored.schema, context))

    def _decoded(self, ids: Ragged, context: Context) -> pa.Array:
        """The libraries decode one document at a time."""
        tokenizer, (has_bos, has_eos) = _tokenizer(self.location, context), _framing(ids, context)
        starts, stops = (ids.offsets[:-1] + has_bos).tolist(), (ids.offsets[1:] - has_eos).tolist()
        texts = [tokenizer.decode(ids.values[start:stop]) for start, stop in zip(starts, stops, strict=True)]
        unknown = context.metrics.tokenizer.own_ids["unk"] if context.metrics.tokenizer else None
        if unknown is not None and unknown in tokenizer.encode(UNKNOWN) and (spelling := tokenizer.decode([unknown])):
            texts = [text.replace(spelling, UNKNOWN) if unknown in ids[row] else text for row, text in enumerate(texts)]
        return array_of(texts, pa.large_string())


@dataclass(frozen=True)
class Retokenize(Stage):
    """Tokenizes the texts that were edited. The others keep their ids, which decoding may not have told in full."""

    location: str
    copies: list[str]
    """The kept columns that hold the text under other names, and so get its edits."""

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        return pa.schema([field for field in given if field.name not in (_TEXT, _DIGEST)])

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, given):
            edited = np.flatnonzero(_digests(block[_TEXT]) != arrays.numbers(block[_DIGEST]))
            if len(edited):
                rows = np.arange(len(block))
                rows[edited] = len(block) + np.arange(len(edited))
                edited_block = blocks.take(block, edited)
                copies = {name: edited_block[_TEXT].cast(edited_block[name].type) for name in self.copies}
                for name, values in {_IDS: self._encoded(edited_block, context), **copies}.items():
                    merged = arrays.take(pa.concat_arrays([block[name], values]), arrays.of_numbers(rows))
                    block = block.set_column(block.schema.get_field_index(name), block.schema.field(name), merged)
            yield block.drop_columns([_TEXT, _DIGEST])

    def _encoded(self, block: pa.RecordBatch, context: Context) -> pa.Array:
        if MASK in block.schema.names:
            file, place = context.locate(int(blocks.origins(block)[0]))
            problem = (
                f"`c4` or `transform` edits this example or leaves out its column `{ORIGIN}`, "
                "so that its mask would then no longer fit its tokens"
            )
            cure = "Edit the examples where the data set is made, or give this source its own `transform` and `filters`"
            raise InputError(file, problem, cure, place)
        assert context.metrics.tokenizer
        added, old = context.metrics.tokenizer.added, Ragged.from_arrow(block[_IDS])
        rows = _tokenizer(self.location, context).encode_batch(block[_TEXT].to_pylist())
        has_bos, has_eos = _framing(old, context)
        return Ragged.from_rows(rows, old.values.dtype).framed(added["bos"], has_bos, added["eos"], has_eos).to_lists()


@cache
def starts_as_text(shard: ShardRange, field: str, ids: str) -> bool:
    """Return whether a kept field has the text of the column `ids` in the first records, apart from white space."""
    tokenizer = Tokenizer(shard.location)

    def text_of(tokens: ArrayLike) -> str:
        return "".join(tokenizer.decode(tokens, keep_special_tokens=False).split())

    records = (record for block in shard_reader.first_records(shard, _SAMPLE) for record in block.to_pylist())
    return all(
        isinstance(record[field], str) and text_of(tokenizer.encode(record[field])) == text_of(record[ids])
        for record in records
    )


def _tokenizer(location: str, context: Context) -> Tokenizer:
    if (key := f"tokenizer of {location}") not in context.shared:
        context.shared[key] = Tokenizer(location)
    tokenizer: Tokenizer = context.shared[key]
    return tokenizer


def _framing(ids: Ragged, context: Context) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return which records start with the data set's BOS, and which end with its EOS. A document's pieces may not."""
    assert context.metrics.tokenizer
    added, lengths = context.metrics.tokenizer.added, np.diff(ids.offsets)
    has_bos, has_eos = lengths > 0, lengths > 0
    has_bos[has_bos] = ids.values[ids.offsets[:-1][has_bos]] == added["bos"]
    has_eos &= lengths > has_bos
    has_eos[has_eos] = ids.values[ids.offsets[1:][has_eos] - 1] == added["eos"]
    return has_bos, has_eos


def _digests(texts: pa.Array) -> NDArray[np.uint64]:
    return np.ascontiguousarray(digests.of_records(pa.record_batch({_TEXT: texts}))[:, 0])
