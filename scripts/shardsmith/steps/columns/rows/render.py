"""The columns of fixed-length rows: their types, and their values for the segments that a packing has decided."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays, types
from shardsmith.core.blocks import ORIGIN_TYPE
from shardsmith.core.column_kinds import NOT_TRAINED, TYPES
from shardsmith.core.column_names import MASK, ORIGIN, SEGMENTS, SENTENCE_NUMBERS, TYPE_IDS
from shardsmith.core.errors import ShardsmithError
from shardsmith.steps.columns.rows.segments import Segments
from shardsmith.steps.columns.token_columns import shifted

BLOCK_BYTES = 1 << 22
_NOT_PER_TOKEN = "per_document", "seq_lengths", "seq_starts"
_LABELS = "labels", "shifted_labels"
_UNTRAINED_VALUES = {"labels": NOT_TRAINED, "loss_mask": 0, "attention_mask": 0, MASK: 0}
"""The per-token columns of a document that say which of its tokens are not trained, and how they say it."""


@dataclass(frozen=True)
class RowFormat:
    length: int
    ids: str
    columns: dict[str, str]
    pad_id: int
    special_ids: list[int]
    is_masked: bool

    @property
    def separates_documents(self) -> bool:
        """Whether a row's documents are trained apart. The first token of each then follows nothing."""
        return self.is_masked or not {"position_ids", "seq_lengths", "seq_starts"}.isdisjoint(self.columns.values())


def schema(given: pa.Schema, length: int, ids: str, columns: dict[str, str], has_one_document: bool) -> pa.Schema:
    """A document's field becomes a list, unless each row has only one document."""

    def type_of(name: str, kind: str) -> pa.DataType:
        if kind == "per_document":
            return given.field(name).type if has_one_document else pa.large_list(given.field(name).type)
        if kind in ("seq_lengths", "seq_starts"):
            return pa.large_list(pa.int32())
        if kind in TYPES or (kind == "per_token" and name in _LABELS):
            return pa.list_(pa.type_for_alias(TYPES.get(kind) or TYPES[name]), length)
        return pa.list_(given.field(ids if kind == "tokens" else name).type.value_type, length)

    stored = types.noting_ids(pa.schema({name: type_of(name, kind) for name, kind in columns.items()}), columns)
    return stored.append(pa.field(ORIGIN, pa.large_list(ORIGIN_TYPE))).append(
        pa.field(SEGMENTS, pa.large_list(pa.int32()))
    )


def rows(documents: pa.RecordBatch, segments: Segments, layout: RowFormat, fields: pa.Schema) -> Iterator["RowBlock"]:
    """Yield the rows in blocks of about `BLOCK_BYTES`."""
    per_token = [layout.ids, *(name for name, kind in layout.columns.items() if kind == "per_token")]
    per_token += [name for name in (MASK, TYPE_IDS, SENTENCE_NUMBERS) if name in documents.schema.names]
    values = {name: segments.gather(arrays.numbers(documents[name])) for name in per_token}
    lengths, owners = segments.lengths, segments.documents(arrays.offsets(documents[layout.ids]))
    token_bounds = arrays.running(segments.fills)
    segment_bounds = np.searchsorted(arrays.running(lengths), token_bounds)
    token_columns = (fields.field(name) for name, kind in layout.columns.items() if kind not in _NOT_PER_TOKEN)
    width = sum(types.dtype_of(field.type.value_type).itemsize for field in token_columns)
    step = max(1, BLOCK_BYTES // (layout.length * max(1, width)))
    for first in range(0, len(segments.fills), step):
        tokens, bounds = token_bounds[first : first + step + 1], segment_bounds[first : first + step + 1]
        some = {name: stretch[tokens[0] : tokens[-1]] for name, stretch in values.items()}
        stretch = slice(bounds[0], bounds[-1])
        yield RowBlock(layout, documents, some, np.diff(tokens), lengths[stretch], owners[stretch], bounds - bounds[0])


@dataclass
class RowBlock:
    """Some rows. There is a method for each kind of column that is made from the ids, giving the rows end to end."""

    layout: RowFormat
    documents: pa.RecordBatch
    values: dict[str, NDArray[Any]]
    """The per-token columns, without padding."""
    fills: NDArray[np.int64]
    lengths: NDArray[np.int64]
    """The length of each segment."""
    owners: NDArray[np.intp]
    """The document of each segment."""
    row_starts: NDArray[np.int64]
    """The offsets of the rows among the segments."""

    def of(self, fields: pa.Schema) -> pa.RecordBatch:
        columns = [self._column(fields.field(name), kind) for name, kind in self.layout.columns.items()]
        ours = arrays.numbers(self.documents[ORIGIN])[self.owners], self.lengths.astype(np.int32)
        columns += (arrays.of_lists(arrays.of_numbers(name), self.row_starts) for name in ours)
        return pa.RecordBatch.from_arrays(columns, schema=fields)

    def _column(self, field: pa.Field, kind: str) -> pa.Array:
        if kind == "per_document":
            taken = self.documents[field.name].take(self.owners)
            return taken if taken.type == field.type else arrays.of_lists(taken, self.row_starts)
        if kind == "seq_lengths":
            return self._seq_lengths()
        if kind == "seq_starts":
            return self._seq_starts()
        if kind == "per_token":
            column_values = self.values[field.name].astype(types.dtype_of(field.type.value_type), copy=False)
            flat = self._padded(
                column_values, NOT_TRAINED if field.name in _LABELS else int(field.name == "special_tokens_mask")
            )
        else:
            flat = getattr(self, kind)()
        items = arrays.of_flags(flat) if flat.dtype == np.bool_ else arrays.of_numbers(flat)
        return pa.Array.from_buffers(field.type, len(self.fills), [None], children=[items])

    def _seq_lengths(self) -> pa.Array:
        """Padding counts as one more sequence, since TRL makes a row's positions from these alone."""
        padding = self.layout.length - self.fills
        lengths = np.insert(self.lengths, self.row_starts[1:][padding > 0], padding[padding > 0])
        offsets = self.row_starts + arrays.running(padding > 0)
        return arrays.of_lists(arrays.of_numbers(lengths.astype(np.int32)), offsets)

    def _seq_starts(self) -> pa.Array:
        """Padding goes with the last sequence. Megatron Bridge would make an empty sequence of a single pad token."""
        starts = arrays.running(self.lengths)[:-1] - np.repeat(
            arrays.running(self.fills)[:-1], np.diff(self.row_starts)
        )
        return arrays.of_lists(arrays.of_numbers(starts.astype(np.int32)), self.row_starts)

    @cached_property
    def _ids(self) -> NDArray[Any]:
        return self.values[self.layout.ids]

    @cached_property
    def _is_token(self) -> NDArray[np.bool_]:
        runs = np.stack([self.fills, self.layout.length - self.fills], axis=1).ravel()
        return np.repeat(np.tile([True, False], len(self.fills)), runs)

    @cached_property
    def is_trained(self) -> NDArray[np.bool_]:
        trained = np.ones(len(self._ids), np.bool_)
        for name in _UNTRAINED_VALUES.keys() & self.values.keys():
            trained &= self.values[name] != _UNTRAINED_VALUES[name]
        if self.layout.separates_documents:
            trained[arrays.running(self.lengths)[:-1]] = False
        return trained

    def _padded(self, values: NDArray[Any], filler: int) -> NDArray[Any]:
        if len(values) == len(self.fills) * self.layout.length:
            return values
        if values.dtype.kind in "iu" and filler > np.iinfo(values.dtype).max:
            raise ShardsmithError(f"`pad_id`: {filler} is too large for ids of the type {values.dtype}. Lower it.")
        padded = np.full(len(self.fills) * self.layout.length, filler, values.dtype)
        padded[self._is_token] = values
        return padded

    def tokens(self) -> NDArray[Any]:
        return self._padded(self._ids, self.layout.pad_id)

    def input_ids(self) -> NDArray[np.int32]:
        types.require_fit("input_ids", self.layout.ids, self._ids, np.dtype(np.int32))
        return self._padded(self._ids.astype(np.int32), self.layout.pad_id)

    def labels(self) -> NDArray[np.int64]:
        return self._padded(np.where(self.is_trained, self._ids.astype(np.int64), NOT_TRAINED), NOT_TRAINED)

    def loss_mask(self) -> NDArray[np.int8]:
        return self._padded(self.is_trained.view(np.int8), 0)

    def shifted_labels(self) -> NDArray[np.int64]:
        return shifted(self.labels(), np.arange(len(self.fills) + 1) * self.layout.length, NOT_TRAINED)

    def shifted_loss_mask(self) -> NDArray[np.int8]:
        return shifted(self.loss_mask(), np.arange(len(self.fills) + 1) * self.layout.length, 0)

    def attention_mask(self) -> NDArray[np.int8]:
        return self._is_token.view(np.int8)

    def token_type_ids(self) -> NDArray[np.int8]:
        if TYPE_IDS in self.values:
            return self._padded(self.values[TYPE_IDS], 0)
        return np.zeros(len(self.fills) * self.layout.length, np.int8)

    def special_tokens_mask(self) -> NDArray[np.int8]:
        if SENTENCE_NUMBERS in self.values:
            return self._padded((self.values[SENTENCE_NUMBERS] == 0).view(np.int8), 1)
        special = np.zeros(max(self.layout.special_ids, default=0) + 2, np.int8)  # higher ids clip to the last entry
        special[self.layout.special_ids] = 1
        return self._padded(special.take(self._ids, mode="clip"), 1)

    def position_ids(self) -> NDArray[np.int32]:
        lengths = self.lengths.astype(np.int32)
        positions = np.arange(len(self._ids), dtype=np.int32)
        positions -= np.repeat(np.cumsum(lengths, dtype=np.int32) - lengths, lengths)
        return self._padded(positions, 0)
