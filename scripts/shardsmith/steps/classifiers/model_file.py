"""Reads and checks a fastText model's file. Its matrices are mapped, and not read until they are used."""

import os
import struct
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.errors import InputError
from shardsmith.steps.classifiers import _fasttext

MAGIC, VERSION, SUPERVISED = 793712314, 12, 3
LABEL_PREFIX = "__label__"
ARGUMENTS = "12id"
"""dim, ws, epoch, minCount, neg, wordNgrams, loss, model, bucket, minn, maxn, lrUpdateRate and t."""
DICTIONARY_SIZES = "3i2q"
"""The counts of entries, words, labels, tokens, and buckets that pruning has kept (-1 without pruning)."""
_AFTER_WORD = "<BqB"
"""In the dictionary, a NUL, a count and a type follow each word."""
_CENTROIDS = 256
UNBUILT_COUNT = 10**15
"""While fastText builds the tree of labels, this is the count of a node that is still to come."""


class Loss(IntEnum):
    HIERARCHICAL_SOFTMAX = 1
    NEGATIVE_SAMPLING = 2
    SOFTMAX = 3
    ONE_VS_ALL = 4


class Shape(NamedTuple):
    """What decides the rows that a text stands for."""

    words: int
    buckets: int
    is_pruned: bool
    min_chars: int
    max_chars: int
    word_ngrams: int


class Matrix(NamedTuple):
    height: int
    width: int
    rows: Callable[[slice], NDArray[np.float32]]


@dataclass(frozen=True)
class ModelFile:
    name: str
    shape: Shape
    loss: Loss
    labels: list[str]
    """Without fastText's prefix."""
    label_counts: list[int]
    spellings: NDArray[np.uint8]
    """The dictionary as it is stored. `starts` and `hashes` have an item for each of its entries."""
    starts: NDArray[np.int64]
    hashes: NDArray[np.int32]
    kept_buckets: NDArray[np.int32]
    """In a pruned model, pairs of a bucket and its row among those of the n-grams."""
    input: Matrix
    output: Matrix


def damaged(name: str, problem: str) -> InputError:
    return InputError(name, f"is a damaged fastText model: {problem}", "Download or copy it again")


def read(path: Path, name: str) -> ModelFile:
    """`name` is what messages call the file."""
    file = _Cursor(path, name)
    magic, version = file.numbers("2i") if len(file.content) >= 8 else (0, 0)
    if magic != MAGIC:
        if file.content[:23].tobytes() == b"version https://git-lfs":
            raise InputError(name, "is a Git LFS pointer, not the model", "Fetch the file with `git lfs pull`")
        raise InputError(name, "is not a fastText model", "Name a .bin or .ftz file that fastText has saved")
    if version not in (11, VERSION):
        raise InputError(name, f"has version {version} of fastText's format", "Name a model of version 11 or 12")
    dim, _, _, _, _, word_ngrams, loss, kind, buckets, min_chars, max_chars, _, _ = file.numbers(ARGUMENTS)
    if kind in (1, 2):
        raise InputError(name, "holds word vectors, and is no classifier", "Name a model of `fasttext supervised`")
    max_chars = max_chars if version == VERSION else 0  # Older classifiers ignored this setting.
    file.require(kind == SUPERVISED and loss in list(Loss) and dim > 0 and buckets >= 0, "its settings are impossible")
    file.require(buckets > 0 or (max_chars <= 0 and word_ngrams <= 1), "it has n-grams and no buckets for them")
    if max(word_ngrams, max_chars) > _fasttext.LONGEST_WORD_NGRAM:
        problem = f"has n-grams of {max(word_ngrams, max_chars):,} words or characters"
        raise InputError(name, problem, f"Name a model with at most {_fasttext.LONGEST_WORD_NGRAM}")

    entries, words, labels, _, kept = file.numbers(DICTIONARY_SIZES)
    file.require(words > 0 and labels > 0 and entries == words + labels, "its dictionary's sizes are impossible")
    spellings, starts, hashes = file.dictionary(entries)
    file.require(np.array_equal(spellings[starts[1:] - 1], np.arange(entries) >= words), "words and labels are mixed")
    names, counts = _labels(spellings, starts[words:].tolist())
    file.require(all(0 <= count < UNBUILT_COUNT for count in counts), "a label's count is impossible")
    pairs = file.array("<i4", 2 * max(kept, 0)).reshape(-1, 2)
    is_in_range = ((pairs >= 0) & (pairs < [buckets, kept])).all()
    file.require(is_in_range and len(np.unique(pairs[:, 0])) == len(pairs), "its list of n-grams is impossible")

    is_quantized = file.flag()
    input = file.matrix(is_quantized, words + (buckets if kept < 0 else kept), dim)
    output = file.matrix(file.flag() and is_quantized, labels, dim)
    shape = Shape(words, buckets, kept >= 0, min_chars, max_chars, word_ngrams)
    return ModelFile(name, shape, Loss(loss), names, counts, spellings, starts, hashes, pairs, input, output)


def _labels(spellings: NDArray[np.uint8], starts: list[int]) -> tuple[list[str], list[int]]:
    entries, tail = [spellings[a:b].tobytes() for a, b in pairwise(starts)], struct.calcsize(_AFTER_WORD)
    names = [entry[:-tail].decode(errors="replace").removeprefix(LABEL_PREFIX) for entry in entries]
    return names, [struct.unpack(_AFTER_WORD, entry[-tail:])[1] for entry in entries]


def write_binary(path: Path, words: list[bytes], labels: tuple[str, str], weights: NDArray[np.float32]) -> None:
    """Write a model of one dimension, with a weight for each word and then for each bucket of bigrams.

    The probability of the first label is the sigmoid of a text's mean weight.
    """
    entries = [(word, 0) for word in words] + [((LABEL_PREFIX + label).encode(), 1) for label in labels]
    arguments = 1, 5, 1, 1, 5, 2, Loss.SOFTMAX, SUPERVISED, len(weights) - len(words), 0, 0, 100, 1e-4
    with path.open("wb") as file:
        file.write(struct.pack(f"<2i{ARGUMENTS}", MAGIC, VERSION, *arguments))
        file.write(struct.pack(f"<{DICTIONARY_SIZES}", len(entries), len(words), 2, len(entries), -1))
        file.writelines(spelling + struct.pack(_AFTER_WORD, 0, 1, type) for spelling, type in entries)
        file.write(struct.pack("<B2q", False, len(weights), 1) + weights.astype("<f4").tobytes())
        file.write(struct.pack("<B2q2f", False, 2, 1, 0.5, -0.5))


class _Cursor:
    """Every size is checked against the file's own before anything is allocated for it."""

    def __init__(self, path: Path, name: str) -> None:
        self.content = np.asarray(np.memmap(path, mode="r")) if os.path.getsize(path) else np.zeros(0, np.uint8)
        self._name, self._at = name, 0

    def require(self, holds: Any, problem: str) -> None:
        if not holds:
            raise damaged(self._name, problem)

    def array(self, type: str, count: int) -> NDArray[Any]:
        start, self._at = self._at, self._at + count * np.dtype(type).itemsize
        self.require(start <= self._at <= len(self.content), f"it ends too early, after {len(self.content):,} bytes")
        return self.content[start : self._at].view(type)

    def numbers(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.array("u1", struct.calcsize(f"<{layout}")).tobytes())

    def flag(self) -> bool:
        return bool(self.numbers("B")[0])

    def dictionary(self, entries: int) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.int32]]:
        rest, problem = self.content[self._at :], "its dictionary is cut short, or has an empty word"
        self.require(entries * struct.calcsize(_AFTER_WORD) < len(rest), problem)
        starts, hashes = np.empty(entries + 1, np.int64), np.empty(entries, np.int32)
        self.require(_fasttext.scan_dictionary(rest, starts, hashes), problem)
        return self.array("u1", int(starts[-1])), starts, hashes

    def matrix(self, is_quantized: bool, height: int, width: int) -> Matrix:
        has_norms = is_quantized and self.flag()
        self.require(self.numbers("2q") == (height, width), "a matrix does not fit its dictionary")
        if not is_quantized:
            return Matrix(height, width, self.array("<f4", height * width).reshape(height, width).__getitem__)
        codes = self.array("u1", self.numbers("i")[0])
        decode = self._quantizer(codes, height, width)
        if not has_norms:
            return Matrix(height, width, decode)
        norms = self._quantizer(self.array("u1", height), height, 1)
        return Matrix(height, width, lambda rows: decode(rows) * norms(rows))

    def _quantizer(self, codes: NDArray[np.uint8], height: int, width: int) -> Callable[[slice], NDArray[np.float32]]:
        """A row is cut into pieces, the last of which may be shorter. A byte names each piece's centroid."""
        dim, pieces, size, last = self.numbers("4i")
        fits = dim == width == (pieces - 1) * size + last and 0 < last <= size and len(codes) == height * pieces
        self.require(fits and pieces > 0, "its quantizer does not fit its matrix")
        tables = [self.array("<f4", _CENTROIDS * n).reshape(-1, n).copy() for n in [size] * (pieces - 1) + [last]]
        by_row = codes.reshape(height, pieces)
        return lambda rows: np.hstack([table[column] for table, column in zip(tables, by_row[rows].T, strict=True)])
