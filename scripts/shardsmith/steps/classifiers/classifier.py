"""A fastText model as jobs use it: prepared once as a folder of arrays, which each job maps.

A model is linear up to its last function. So if it has no more labels than dimensions, its input matrix is multiplied
by its output matrix here, which leaves a number for each row and label.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core.ragged import Ragged
from shardsmith.engine.context import Context
from shardsmith.steps.classifiers import _fasttext
from shardsmith.steps.classifiers.model_file import UNBUILT_COUNT, Loss, ModelFile, Shape, damaged

_FACTS = "model.json"
_CELLS = 1 << 20
"""The most numbers of a matrix that are worked on at a time."""
_LARGEST_WEIGHT = 1e18
"""Sums of weights below this cannot overflow."""


def prepare(model: ModelFile, folder: Path) -> None:
    is_folded = len(model.labels) <= model.input.width
    with np.errstate(all="ignore"), (folder / "rows").open("wb") as file:
        output = _checked(model, model.output.rows(slice(None)).astype(np.float64))
        step = max(1, _CELLS // model.input.width)
        for start in range(0, model.input.height, step):
            rows = model.input.rows(slice(start, start + step))
            file.write(_checked(model, rows @ output.T if is_folded else rows).astype(np.float32).tobytes())
    buckets, bucket_rows = np.array(model.kept_buckets.T, order="C")
    arrays: dict[str, NDArray[Any]] = {
        "spellings": model.spellings,
        "starts": model.starts,
        "words": _fasttext.hash_table(model.hashes, np.arange(len(model.hashes), dtype=np.int32)),
        "kept_buckets": _fasttext.hash_table(buckets, bucket_rows),
        "output": np.zeros(0) if is_folded else output,
    }
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    facts = {"shape": model.shape, "loss": model.loss, "labels": model.labels, "counts": model.label_counts}
    (folder / _FACTS).write_text(json.dumps(facts))


def _checked(model: ModelFile, weights: NDArray[Any]) -> NDArray[Any]:
    if not np.abs(weights).max() < _LARGEST_WEIGHT:
        raise damaged(model.name, "some of its weights are huge, or not numbers")
    return weights


class Classifier:
    def __init__(self, folder: Path) -> None:
        def array(name: str) -> NDArray[Any]:
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        facts = json.loads((folder / _FACTS).read_text())
        self.labels: list[str] = facts["labels"]
        self._loss, self._output = Loss(facts["loss"]), array("output")
        self._tree = _huffman_tree(facts["counts"]) if self._loss == Loss.HIERARCHICAL_SOFTMAX else []
        self.features = _fasttext.Features(
            Shape(*facts["shape"]),
            array("spellings"),
            array("starts"),
            array("words"),
            array("kept_buckets"),
            np.memmap(folder / "rows", np.float32, "r"),
            self._output.shape[1] if self._output.size else len(self.labels),
        )

    @classmethod
    def of_job(cls, name: str, context: Context) -> "Classifier":
        """Return the classifier in this folder of the cache. All tasks of a job share it, and so its cache of words."""
        if name not in context.shared:
            context.shared[name] = cls(context.cache / name)
        classifier: Classifier = context.shared[name]
        return classifier

    def probabilities(self, texts: pa.Array) -> Iterator[NDArray[np.float64]]:
        """Yield them for some texts at a time, with a row for each text and a column for each label."""
        texts = texts.cast(pa.large_string())
        ragged = Ragged.from_arrow(texts.fill_null("") if texts.null_count else texts)
        step = max(1, _CELLS // len(self.labels))
        for start in range(0, len(ragged), step):
            means = self.features.means(ragged.values, ragged.offsets[start : start + step + 1])
            yield self._activated(means @ self._output.T if self._output.size else means)

    def _activated(self, logits: NDArray[np.float64]) -> NDArray[np.float64]:
        if self._loss == Loss.SOFTMAX:
            powers: NDArray[np.float64] = np.exp(logits - logits.max(axis=1, keepdims=True))
            powers /= powers.sum(axis=1, keepdims=True)
            return powers
        if self._loss == Loss.HIERARCHICAL_SOFTMAX:
            count, turns_right = len(self.labels), _sigmoid(np.ascontiguousarray(logits.T))
            reached = np.ones((2 * count - 1, len(logits)))
            for node, (left, right) in reversed(list(enumerate(self._tree))):
                reached[right] = reached[count + node] * turns_right[node]
                reached[left] = reached[count + node] - reached[right]
            return reached[:count].T
        # fastText looks these up in a table from -8 to 8, in steps of 1/32.
        return np.where(np.abs(logits) > 8, logits > 0, _sigmoid(np.floor(logits * 32) / 32))


def _sigmoid(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    odds: NDArray[np.float64] = np.exp(-np.maximum(logits, -700))
    return 1 / (1 + odds)


def _huffman_tree(counts: list[int]) -> list[tuple[int, int]]:
    """Return the children of each inner node. The labels are the first nodes, and the root is the last."""
    labels, tree = len(counts), list[tuple[int, int]]()
    counts, leaf, inner = list(counts), labels - 1, labels
    for _ in range(labels - 1):
        children = []
        for _ in range(2):
            if leaf >= 0 and counts[leaf] < (counts[inner] if inner < len(counts) else UNBUILT_COUNT):
                children.append(leaf)
                leaf -= 1
            else:
                children.append(inner)
                inner += 1
        tree.append((children[0], children[1]))
        counts.append(counts[children[0]] + counts[children[1]])
    return tree
