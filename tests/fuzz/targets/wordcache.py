"""tokenizer.json files of the WordPiece and SentencePiece kinds, made at random, and some with odd fields."""

import json
from pathlib import Path
from random import Random

from hf_cases import save
from targets import models
from targets.huggingface import change
from word_cases import SHAPES, random_tokenizer


def play(chance: Random, folder: Path) -> str:
    fields, words = random_tokenizer(chance, chance.choice(SHAPES))
    fields = json.loads(json.dumps(fields))
    if chance.random() < 0.3:
        change(chance, fields)
    return models.check(chance, save(folder, fields), [*words, " ", " ", " "])
