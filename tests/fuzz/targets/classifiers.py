"""fastText models, sound against fastText itself, and damaged."""

import subprocess
import sys
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import cases
import fasttext_cases
import fasttext_models
import numpy as np
from fasttext_models import KINDS, WORDS

SPECIAL = ["</s>", "__label__", "__label__eng_Latn", " ", "\0", *" ".join(WORDS.values()).split()]


@cache
def trained() -> list[bytes]:
    """They are trained without the sanitizer, whose malloc would not clear the weights."""
    with TemporaryDirectory() as folder:
        subprocess.run([sys.executable, fasttext_models.__file__, folder], env={}, check=True)
        return [Path(folder, f"{kind}.bin").read_bytes() for kind in KINDS]


def play(chance: Random, folder: Path) -> str:
    content, path = chance.choice(trained()), folder / "model.bin"
    if is_damaged := chance.random() < 0.8:
        # Most of a file is weights, so half of the damage goes to the settings and the dictionary.
        head = chance.choice([92, 1200, len(content), len(content)])
        content = cases.damaged(chance, content[:head]) + content[head:]
    path.write_bytes(content)
    model = fasttext_cases.ours(path, folder / "prepared")
    texts = [" ".join(cases.text(chance, SPECIAL) for _ in range(3)) for _ in range(4)]
    for text in texts:
        row = cases.exact([cases.damaged(chance, text.encode())])
        assert np.isfinite(model.features.means(row.values, row.offsets)).all()
    if is_damaged:
        found = fasttext_cases.probabilities(model, texts)
        assert ((found >= 0) & (found <= 1)).all()
        return "survived"
    fasttext_cases.assert_agrees(path, model, texts)
    return "agreed"
