"""Trains the classifier of `like`: a logistic regression on words and bigrams, in the form of a fastText model."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from shardsmith.core.ragged import Ragged
from shardsmith.steps.classifiers import _fasttext, classifier, model_file

LABELS = "like", "other"
_BUCKETS, _MOST_WORDS = 2_000_000, 500_000
_FEWEST_DOCUMENTS = 3
"""A word or bigram that fewer documents have gets no weight, since it could only serve to recognize them."""
_EPOCHS, _RATE, _BIAS_RATE = 5, 4.0, 0.1
_BIGRAM_SHARE = 0.3
"""Bigrams learn at this share of the rate. They are so many that they would otherwise overfit a small sample."""


def train(liked: pa.Array, others: pa.Array, target: Path) -> None:
    """Write the model. Both sides count equally, however many documents each has."""
    texts = pa.concat_arrays([liked, others])
    words = _vocabulary(texts)
    weights = np.zeros(len(words) + _BUCKETS, np.float32)
    with TemporaryDirectory(dir=target.parent) as folder:
        model_file.write_binary(blank := Path(folder, "blank.bin"), words, LABELS, weights)
        classifier.prepare(model_file.read(blank, blank.name), blank.parent)
        ragged = Ragged.from_arrow(texts)
        rows, starts = classifier.Classifier(blank.parent).features.rows(ragged.values, ragged.offsets)
    counts = _fasttext.count_documents(rows, starts, len(weights))
    # Rare words learn faster, which has the effect of weighing them by their inverse document frequency.
    rarity = np.log((len(texts) + 1) / np.maximum(counts, 1)) / np.log(len(texts) + 1)
    rates = np.where(counts >= _FEWEST_DOCUMENTS, _RATE * rarity, 0).astype(np.float32)
    rates[len(words) :] *= _BIGRAM_SHARE
    bias = _fasttext.descend(rows, starts, _order(len(liked), len(others)), len(liked), rates, weights, _BIAS_RATE)
    model_file.write_binary(target, words, LABELS, weights + np.float32(bias))


def _vocabulary(texts: pa.Array) -> list[bytes]:
    """The most frequent words. fastText takes no word with a NUL, or with the prefix of labels."""
    pieces = (pc.ascii_split_whitespace(texts[start : start + 1000]) for start in range(0, len(texts), 1000))
    counted = pa.Table.from_struct_array(pa.chunked_array(piece.flatten().value_counts() for piece in pieces))
    totals = counted.group_by("values").aggregate([("counts", "sum")])
    is_odd = pc.match_substring_regex(pc.field("values"), rf"^$|\x00|^</s>$|^{model_file.LABEL_PREFIX}")
    totals = totals.filter((pc.field("counts_sum") >= _FEWEST_DOCUMENTS) & ~is_odd)
    ranked = totals.sort_by([("counts_sum", "descending"), ("values", "ascending")])["values"]
    return [b"</s>", *ranked[:_MOST_WORDS].cast(pa.large_binary()).to_pylist()]


def _order(liked: int, others: int) -> NDArray[np.int64]:
    """The two sides take turns, and the smaller is repeated. NumPy keeps the numbers of `RandomState` as they are."""
    random, turns = np.random.RandomState(0), max(_EPOCHS * max(liked, others), 2000)

    def shuffled(count: int) -> NDArray[np.int64]:
        return np.concatenate([random.permutation(count) for _ in range(-(-turns // count))])[:turns]

    return np.column_stack([shuffled(liked), liked + shuffled(others)]).reshape(-1)
