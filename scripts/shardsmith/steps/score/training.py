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
_ADDRESS = r".@.|\d(\.\d+){3}|[[:xdigit:]]{4}:[[:xdigit:]]*:"
"""Matches the words that may hold an e-mail or IP address."""


def train(liked: pa.Array, others: pa.Array, target: Path) -> int:
    """Write the model, and return how many of the others it was trained against.

    Both sides count equally, however many documents each has.
    """
    texts = pa.concat_arrays([liked, others])
    words = _vocabulary(texts)
    height = len(words) + _BUCKETS
    with TemporaryDirectory(dir=target.parent) as folder:
        model_file.write_binary(blank := Path(folder, "blank.bin"), words, LABELS, np.zeros(height, np.float32))
        classifier.prepare(model_file.read(blank, blank.name), blank.parent)
        ragged = Ragged.from_arrow(texts)
        rows, starts = classifier.Classifier(blank.parent).features.rows(ragged.values, ragged.offsets)
    counts = _fasttext.count_documents(rows, starts, height)
    # Rare words learn faster, which has the effect of weighing them by their inverse document frequency.
    rarity = np.log((len(texts) + 1) / np.maximum(counts, 1)) / np.log(len(texts) + 1)
    rates = np.where(counts >= _FEWEST_DOCUMENTS, _RATE * rarity, 0).astype(np.float32)
    rates[len(words) :] *= _BIGRAM_SHARE

    def fit(negatives: NDArray[np.int64]) -> NDArray[np.float32]:
        weights, order = np.zeros_like(rates), _order(np.arange(len(liked)), negatives)
        return weights + np.float32(_fasttext.descend(rows, starts, order, len(liked), rates, weights, _BIAS_RATE))

    # The corpus has documents of the liked kind too, and training against them would lower their own scores. So each
    # half of the sample is first judged by a model of the other half, and those that look liked are left out.
    negatives, logits = np.arange(len(liked), len(texts)), np.empty(len(others))
    for half in 0, 1:
        first = fit(negatives[1 - half :: 2])
        logits[half::2] = _fasttext.mean_weights(rows, starts, negatives[half::2].copy(), first)
    negatives = negatives[logits <= max(0, np.median(logits))]
    model_file.write_binary(target, words, LABELS, fit(negatives))
    return len(negatives)


def _vocabulary(texts: pa.Array) -> list[bytes]:
    """The most frequent words. fastText takes no word with a NUL, or with the prefix of labels.

    The model is published with the data set, so it gets no address, which a later `redact` would remove only there.
    """
    pieces = (pc.ascii_split_whitespace(texts[start : start + 1000]) for start in range(0, len(texts), 1000))
    counted = pa.Table.from_struct_array(pa.chunked_array(piece.flatten().value_counts() for piece in pieces))
    totals = counted.group_by("values").aggregate([("counts", "sum")])
    is_odd = pc.match_substring_regex(pc.field("values"), rf"^$|\x00|^</s>$|^{model_file.LABEL_PREFIX}|{_ADDRESS}")
    totals = totals.filter((pc.field("counts_sum") >= _FEWEST_DOCUMENTS) & ~is_odd)
    ranked = totals.sort_by([("counts_sum", "descending"), ("values", "ascending")])["values"]
    return [b"</s>", *ranked[:_MOST_WORDS].cast(pa.large_binary()).to_pylist()]


def _order(liked: NDArray[np.int64], others: NDArray[np.int64]) -> NDArray[np.int64]:
    """The two sides take turns, and the smaller is repeated. NumPy keeps the numbers of `RandomState` as they are."""
    random, turns = np.random.RandomState(0), max(_EPOCHS * max(len(liked), len(others)), 2000)

    def shuffled(side: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.concatenate([random.permutation(side) for _ in range(-(-turns // len(side)))])[:turns]

    return np.column_stack([shuffled(liked), shuffled(others)]).reshape(-1)
