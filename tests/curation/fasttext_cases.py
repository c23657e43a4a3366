"""What we and fastText itself say of texts."""

import importlib.util

import fasttext_models
import numpy as np
import pyarrow as pa

import runs
from shardsmith.steps.classifiers import classifier, model_file


def library():
    runs.require(importlib.util.find_spec("fasttext"), "fasttext-numpy2")
    import fasttext

    return fasttext


def train(path, **settings):
    library()
    return fasttext_models.train(path, **settings)


def ours(path, folder):
    folder.mkdir()
    classifier.prepare(model_file.read(path, path.name), folder)
    return classifier.Classifier(folder)


def probabilities(model, texts):
    return np.vstack(list(model.probabilities(pa.array(texts))))


def theirs(path, labels, texts):
    """fastText leaves out the labels that are all but impossible."""
    found = library().load_model(str(path)).predict([text.replace("\n", " ") for text in texts], k=-1)
    by_label = [dict(zip(*pair, strict=True)) for pair in zip(*found, strict=True)]
    return np.array([[one.get(f"__label__{label}", 0) for label in labels] for one in by_label])


def assert_agrees(path, model, texts):
    """With one-vs-all, rounding may rarely move a logit to the next step of fastText's table."""
    differences = np.abs(probabilities(model, texts) - theirs(path, model.labels, texts))
    has_table = model_file.read(path, "").loss in (model_file.Loss.ONE_VS_ALL, model_file.Loss.NEGATIVE_SAMPLING)
    assert differences.max() < 0.008 and (differences > 0.001).sum() <= has_table, differences.max()
