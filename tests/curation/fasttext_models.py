"""Tiny models that fastText itself trains. As a script, it writes one of each kind into a folder."""

import ctypes
import random
import sys
from pathlib import Path

M_PERTURB = -6
WORDS = {
    "eng_Latn": "the ferry leaves harbour at nine and nobody waits for it",
    "deu_Latn": "die Fähre verlässt um neun den größten Hafen ohne uns",
    "rus_Cyrl": "паром уходит из гавани в девять и никто его не ждёт",
    "jpn_Jpan": "船は 九時に 港を 出ます 誰も 待たない 😀",
}
KINDS = {
    "words": {},
    "bigrams": {"wordNgrams": 2, "dim": 16},
    "subwords": {"minn": 1, "maxn": 5, "wordNgrams": 3},
    "hierarchical": {"loss": "hs", "minn": 2, "maxn": 4},
    "one-vs-all": {"loss": "ova", "wordNgrams": 2},
    "negative sampling": {"loss": "ns", "neg": 2},
    "more labels than dimensions": {"dim": 2, "minn": 3, "maxn": 3},
    "quantized": {"wordNgrams": 2, "quantize": {"dsub": 3}},
    "pruned": {"loss": "hs", "minn": 2, "maxn": 4, "wordNgrams": 2, "quantize": {"cutoff": 300, "qnorm": True}},
    "quantized output": {"labels": 300, "dim": 16, "maxn": 2, "quantize": {"qout": True, "qnorm": True, "dsub": 8}},
}


def sentence(label, seed, length=8):
    return " ".join(random.Random(f"{label}{seed}").choices(WORDS[label].split(), k=length))


def train(path, labels=0, quantize=None, lines=(), **settings):
    """`labels` is a number of further labels, and `lines` replaces the labelled sentences."""
    import fasttext

    usual = [f"__label__{label} {sentence(label, n)}" for k, label in enumerate(WORDS) for n in range(40 + 25 * k)]
    lines = list(lines or usual)
    lines += [f"__label__{n} {sentence('eng_Latn', n)}" for n in range(labels)]
    random.Random(0).shuffle(lines)
    path.with_suffix(".txt").write_text("\n".join(lines) + "\n")
    settings = {"dim": 8, "bucket": 400, "epoch": 5, "lr": 0.3, "thread": 1, "verbose": 0} | settings
    # One thread always learns the same, but sets only a tenth of the first weights. So malloc must clear the rest.
    ctypes.CDLL(None).mallopt(M_PERTURB, 255)
    model = fasttext.train_supervised(str(path.with_suffix(".txt")), **settings)
    ctypes.CDLL(None).mallopt(M_PERTURB, 0)
    if quantize is not None:
        model.quantize(**quantize)
    model.save_model(str(path))
    return path


if __name__ == "__main__":
    for kind, given in KINDS.items():
        train(Path(sys.argv[1], f"{kind}.bin"), **given)
