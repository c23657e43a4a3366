"""About how many bytes a data set and its cache will take, judging by a sample."""

from typing import NamedTuple

import numpy as np

from shardsmith import tokenizers
from shardsmith.cli.survey import sample
from shardsmith.core import blocks
from shardsmith.core.column_kinds import TYPES
from shardsmith.core.column_names import TEXT
from shardsmith.core.ragged import Ragged, id_type
from shardsmith.engine.file_sets import FileSet
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.planning import Plan
from shardsmith.sources import streams
from shardsmith.sources.base import Span
from shardsmith.sources.kinds.detect import kind_of
from shardsmith.sources.kinds.json import JsonLines
from shardsmith.steps.read.parts import BYTES_PER_TOKEN
from shardsmith.steps.tokenize.settings import RankFile, Training
from shardsmith.tokenizers import locate
from shardsmith.tokenizers.base import Tokenizer

_SAMPLE = 256 << 10
_CACHED_PER_RECORD = 12
_PER_RECORD = {"npz": 8, "lmdb": 24, "mds": 12, "litdata": 4, "megatron": 20, "parquet": 1, "arrow": 8}
_PER_BYTE = {"lmdb": 1.15, "parquet": 0.85}
"""Pages of LMDB are never quite full, and Parquet compresses."""


class Estimate(NamedTuple):
    """All is per byte of uncompressed input."""

    tokens: float
    blocks: float
    """What a cached copy of the records takes."""
    shards: float
    """In all formats together."""


class Estimator:
    def __init__(self, plan: Plan) -> None:
        self._plan, config = plan, plan.config
        self._model = _local_model(config)
        planned = config.tokenizer.vocab_size if isinstance(config.tokenizer, Training) else 50_000
        self._vocab_size = self._model.vocab_size if self._model else planned

    def of(self, files: FileSet) -> Estimate:
        config = self._plan.config
        if not config.tokenizes:
            return Estimate(0, 1, sum(_PER_BYTE.get(name, 1) for name in config.formats))
        if files.data_set and files.data_set.tokenizer:
            width = id_type(self._vocab_size).itemsize / BYTES_PER_TOKEN
            return Estimate(1 / BYTES_PER_TOKEN, 0, width * len(config.formats))
        if not (texts := self._texts(files)):
            return Estimate(0, 0, 0)
        size = sum(len(text.encode()) for text in texts)
        ids = size * self._tokens_per_byte(texts) + len(texts) * (bool(config.bos) + bool(config.eos))
        read = max(size, len(texts) * _line_length(files))
        kind = id_type(self._vocab_size)
        columns = (TYPES.get(own, kind) for own in config.token_columns.values())
        records, places = float(len(texts)), ids
        if length := config.sequence_length:
            records = sum(-(-len(text.encode()) * ids / size // length) for text in texts)
            records = records if config.packing == "pad" else ids / length
            places = records * length
        payload = places * sum(np.dtype(column).itemsize for column in columns)
        shards = sum(payload * _PER_BYTE.get(name, 1) + records * _PER_RECORD.get(name, 0) for name in config.formats)
        is_linked = (
            any(getattr(step, "links_ids", False) for step, _ in self._plan.entries) and "://" not in config.output
        )
        cached = (0 if is_linked else ids * kind.itemsize) + _CACHED_PER_RECORD * len(texts)
        return Estimate(ids / read, cached / read, shards / read)

    def _texts(self, files: FileSet) -> list[str]:
        if files.reading.text:
            return sample.texts_of(files.files, files.reading, _SAMPLE).texts
        records = self._plan.sources[files.source].sample()
        columns = (records[name].to_pylist() for name in blocks.named(records.schema, TEXT))
        return list(map("".join, zip(*columns, strict=True)))

    def _tokens_per_byte(self, texts: list[str]) -> float:
        if not self._model:
            return 1 / (4 if self._vocab_size >= 16000 else 3 if self._vocab_size >= 2000 else 2)
        some = Ragged.from_strings([text[: _SAMPLE // 4] for text in texts])
        return len(self._model.encode(some).values) / len(some.values)


def _local_model(config: Config) -> Tokenizer | None:
    if isinstance(config.tokenizer, RankFile):
        return tokenizers.load_ranks(locate.rank_file(config.tokenizer.tiktoken), config.tokenizer.settings())
    place = locate.locate(config.tokenizer) if config.tokenizes and isinstance(config.tokenizer, str) else None
    # Either of a folder's two files gives about as many tokens, so they are not compared for an estimate.
    place = locate.ModelFiles(place.json) if isinstance(place, locate.Rivals) else place
    return tokenizers.load(place) if isinstance(place, locate.ModelFiles) else None


def word_counts(text_bytes: float) -> float:
    """The size of a file of word counts. New words grow rarer as a text goes on, and a file keeps a bounded number."""
    return float(min(text_bytes, 40 * min(text_bytes, 1e9) ** 0.7))


def _line_length(files: FileSet) -> float:
    """In JSON Lines, the mean size of a record with all its other fields. Elsewhere 0."""
    first = sample.spread(files.files, 1)[0]
    if not isinstance(kind_of(streams.peek(Span(first.path), files.reading), files.reading), JsonLines):
        return 0
    starts = [sample.start_of(file, files.reading)[: _SAMPLE // 4] for file in sample.enough(files.files, _SAMPLE)]
    return sum(start.rfind(b"\n") + 1 for start in starts) / max(1, sum(start.count(b"\n") for start in starts))
