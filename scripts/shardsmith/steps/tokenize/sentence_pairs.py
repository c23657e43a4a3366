"""`text: [first, second]`: puts the ids of two texts into the tokenizer's form for pairs, and limits their length."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import arrays
from shardsmith.core.column_names import IDS, SENTENCE_NUMBERS, SENTENCES, TOKENS, TYPE_IDS
from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.context import Context
from shardsmith.engine.stage import Stage
from shardsmith.steps.tokenize.encode import Encode
from shardsmith.tokenizers.base import Tokenizer
from shardsmith.tokenizers.documents import Marks, marks_of
from shardsmith.tokenizers.huggingface import HuggingFace
from shardsmith.tokenizers.post_processor import PairItem

_TEXTS = [IDS + name for name in SENTENCES]
_JOINED = IDS + TOKENS, TYPE_IDS, SENTENCE_NUMBERS


@dataclass(frozen=True)
class JoinSentences(Stage):
    """Makes one column of ids of the two, and notes the type and the sentence of each token."""

    encode: Encode
    """The stage before this one, which adds no BOS or EOS."""
    bos: bool | str | None
    eos: bool | str

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        types = given.field(_TEXTS[0]).type, pa.large_list(pa.int8()), pa.large_list(pa.int8())
        return pa.schema(
            [*zip(_JOINED, types, strict=True), *(sentence for sentence in given if sentence.name not in _TEXTS)]
        )

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        tokenizer = self.encode.encoder(context).tokenizer
        template = self._own_template(tokenizer)
        marks = Marks(None, None, None) if template else marks_of(tokenizer, self.bos, self.eos, None)
        template = template or _as_two_documents(marks)
        for block in filter(len, blocks):
            schema = self.schema(block.schema, context)
            others = (block[name] for name in schema.names[len(_JOINED) :])
            yield pa.record_batch([*_joined(template, [block[name] for name in _TEXTS]), *others], schema)
        if context.metrics.tokenizer:
            context.metrics.tokenizer.added.update(bos=marks.bos, eos=marks.eos)

    def _own_template(self, tokenizer: Tokenizer) -> list[PairItem]:
        """Return the tokenizer's template for pairs, or nothing unless that puts a token between the texts."""
        template = tokenizer.pair_template() if isinstance(tokenizer, HuggingFace) else []
        places = [place for place, item in enumerate(template) if item.sentence]
        if len(places) != 2 or places[1] - places[0] == 1:
            return []
        if self.bos is not None or self.eos is not True:
            raise ShardsmithError("The tokenizer has its own special tokens for pairs. Leave `bos` and `eos` out.")
        return template


@dataclass(frozen=True)
class LimitSentences(Stage):
    """Drops the pairs that have too many tokens, or truncates them as `longest_first` does in transformers."""

    max_length: int
    truncates: bool

    def apply(self, blocks: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        for block in filter(len, blocks):
            fits = np.diff(arrays.offsets(block[SENTENCE_NUMBERS])) <= self.max_length
            if not self.truncates or fits.all():
                yield context.keep_only(block, fits, "overlong")
                continue
            is_kept, offsets = self._kept_tokens(block[SENTENCE_NUMBERS])
            for name in _JOINED:
                column = arrays.of_lists(arrays.of_numbers(arrays.numbers(block[name])[is_kept]), offsets)
                block = block.set_column(block.schema.get_field_index(name), name, column)
            context.metrics.counts.other["truncated"] += int(np.count_nonzero(~fits))
            yield block

    def _kept_tokens(self, column: pa.Array) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
        """Return which tokens stay, and the offsets of the pairs among those."""
        sentences, offsets = arrays.numbers(column), arrays.offsets(column)
        places = [np.flatnonzero(sentences == number) for number in (1, 2)]
        first, second = (np.diff(np.searchsorted(place, offsets)) for place in places)
        special = int(offsets[1] - first[0] - second[0])
        if (room := self.max_length - special) < 2:
            raise ShardsmithError(
                f"A pair of texts has {special} special tokens, so a length of {self.max_length} leaves no room for "
                "both texts. Raise `max_length` or `sequence_length`."
            )
        # The shorter text keeps up to half of the room, and the longer one gets the rest. In a tie that is the second.
        shorter = np.minimum(np.minimum(first, second), room // 2)
        longer = np.minimum(np.maximum(first, second), room - shorter)
        kept = np.where(first > second, [longer, shorter], [shorter, longer])
        is_kept = np.ones(len(sentences), np.bool_)
        for place, lengths, staying in zip(places, (first, second), kept, strict=True):
            runs = np.stack([staying, lengths - staying], axis=1).ravel()
            is_kept[place] = np.repeat(np.tile([True, False], len(lengths)), runs)
        return is_kept, arrays.running(shorter + longer + special)


def _as_two_documents(marks: Marks) -> list[PairItem]:
    return [
        PairItem(sentence, id, type_id)
        for type_id in (0, 1)
        for sentence, id in ((0, marks.bos), (type_id + 1, None), (0, marks.eos))
        if sentence or id is not None
    ]


def _joined(template: list[PairItem], texts: list[pa.Array]) -> list[pa.Array]:
    """Return the columns that `_JOINED` names."""
    lengths = [np.ones(len(texts[0]), np.int64), *(np.diff(arrays.offsets(text)) for text in texts)]
    runs = np.stack([lengths[item.sentence] for item in template], axis=1)

    def per_token(values: list[int], dtype: np.dtype) -> NDArray[np.integer]:
        return np.repeat(np.tile(np.array(values, dtype), len(runs)), runs.ravel())

    ids = per_token([item.id or 0 for item in template], arrays.numbers(texts[0]).dtype)
    type_ids = per_token([item.type_id for item in template], np.dtype(np.int8))
    sentences = per_token([item.sentence for item in template], np.dtype(np.int8))
    for number, text in enumerate(texts, 1):
        ids[sentences == number] = arrays.numbers(text)
    offsets = arrays.running(runs.sum(axis=1))
    return [arrays.of_lists(arrays.of_numbers(column), offsets) for column in (ids, type_ids, sentences)]
