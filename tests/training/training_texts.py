"""Generated corpora, and the way from documents to a model."""

import random
from pathlib import Path

import pyarrow as pa

from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers import training
from shardsmith.tokenizers.training import Recipe, Trained
from shardsmith.tokenizers.training.words import Words

ALPHABETS = ["etaoinshr", "etaoinshr", "etaoinshrdlué", "оеаинтс", "日本語の文字を", "0123456789"]
GAPS = [" "] * 12 + ["  ", "    ", ", ", ".\n", "\n\n", "\r\n", "\t", "\n\t\t", "-", "'s ", "(", ") ", ""]


def prose(seed: int, documents: int = 60, words: int = 200) -> list[str]:
    """Words of several scripts, with Zipf's frequencies."""
    rng = random.Random(seed)
    lexicon = ["".join(rng.choices(rng.choice(ALPHABETS), k=rng.randint(1, 8))) for _ in range(3000)]
    weights = [1 / rank for rank in range(1, len(lexicon) + 1)]
    return [
        "".join(word + rng.choice(GAPS) for word in rng.choices(lexicon, weights, k=words)) for _ in range(documents)
    ]


def block(documents: list[str]) -> Ragged:
    return Ragged.from_arrow(pa.array(documents, pa.large_string()))


def as_dict(words: Words) -> dict[bytes, int]:
    return dict(zip(words.to_arrow().to_pylist(), words.counts.tolist(), strict=True))


def counted(documents: list[str], recipe: Recipe, folder: Path, parts: int = 1) -> Path:
    training.check(recipe)
    files = [folder / f"{part}.counts" for part in range(parts)]
    for part, file in enumerate(files):
        share = documents[part * len(documents) // parts : (part + 1) * len(documents) // parts]
        training.count((block(share[start : start + 7]) for start in range(0, len(share), 7)), recipe, file)
    training.merge(files, recipe, folder / "all.counts")
    return folder / "all.counts"


def trained(documents: list[str], recipe: Recipe, folder: Path, parts: int = 1) -> Trained:
    return training.train(counted(documents, recipe, folder, parts), recipe)
