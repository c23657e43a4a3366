"""SentencePiece models: sound, with odd fields, and with damaged bytes."""

import tempfile
from functools import cache
from pathlib import Path
from random import Random

import cases
import numpy as np
from kernel_models import LLAMA, SPACED_SYMBOLS, SYMBOLS, train
from targets import models

from shardsmith.tokenizers.model_proto import ModelProto

RULES = {
    "A": "a",
    "ab": "X",
    "abc": " y ",
    "\t": " ",
    "\u200b": "",
    "é": "e\u0301",
    "中": "▁ ▁",
    "  ": "\n",
    "ﬁ": "fi" * 40,
}
SCORES = [0.0, -0.0, 1.0, -1e-30, -5e4, 99_999.0, -2e5, 3e38, -3e38, float("inf"), float("-inf"), float("nan")]
FLAGS = ["add_dummy_prefix", "remove_extra_whitespaces", "add_dummy_prefix", "remove_extra_whitespaces"]


@cache
def sound_models() -> list[bytes]:
    """Most have a small table of rules, so that damage to it is met."""
    with tempfile.NamedTemporaryFile("w") as rules:
        for rule in RULES.items():
            print(*(" ".join(f"{ord(one):X}" for one in side) for side in rule), sep="\t", file=rules, flush=True)
        own = {"normalization_rule_tsv": rules.name, "character_coverage": 0.98}
        return [
            train(300, model_type="bpe", user_defined_symbols=SYMBOLS, **own),
            train(300, model_type="unigram", user_defined_symbols=SPACED_SYMBOLS, **own),
            train(300, model_type="bpe", split_by_whitespace=False, **own),
            train(550, model_type="bpe", **LLAMA),
            train(550, model_type="unigram", byte_fallback=True),
        ]


def with_odd_rules(chance: Random, table: bytes) -> bytes:
    """Most of the table is never looked at, so this follows a rule through it and flips a bit on the way."""
    units, node, path = np.frombuffer(table, np.uint32, len(table) // 4)[1:].tolist(), 0, []
    for byte in [0, *chance.choice(list(RULES)).encode(), 0]:
        if (node := node ^ byte) < len(units):
            path.append(node)
            node ^= units[node] >> 10 << (8 if units[node] & 0x200 else 0)
    if not path:
        return table
    out, bit = bytearray(table), chance.choice([8, chance.randrange(18), chance.randrange(32)])  # 8 ends a rule
    out[4 + 4 * chance.choice(path) + bit // 8] ^= 1 << bit % 8
    return bytes(out)


def change(chance: Random, model: ModelProto, words: list[str]) -> None:
    piece, normaliser, trainer = chance.choice(model.pieces), model.normalizer_spec, model.trainer_spec
    match chance.randrange(14):
        case 0:
            piece.score = chance.choice(SCORES)
        case 1:
            piece.type = chance.choice([1, 2, 3, 3, 4, 4, 4, 5, 6])
        case 2 | 3:
            spelling = "".join(chance.choices([*words, *cases.AWKWARD], k=chance.choice([0, *[2, 3, 4] * 5, 1])))
            piece = model.pieces.add(piece=spelling, score=piece.score, type=chance.choice([1, 1, 1, 3, 4, 4, 5]))
        case 4:
            model.pieces.remove(piece)
        case 5 | 6:
            flag = chance.choice([*FLAGS, "escape_whitespaces"])
            setattr(normaliser, flag, not getattr(normaliser, flag))
        case 7:
            flag = chance.choice(["treat_whitespace_as_suffix", "treat_whitespace_as_suffix", "byte_fallback"])
            setattr(trainer, flag, not getattr(trainer, flag))
        case 8:
            trainer.model_type = chance.choice([1, 2, 1, 2, 3, 4])
        case 9:
            for other in model.pieces:
                other.score = round(other.score, 0)
        case 10 | 11 | 12:
            normaliser.precompiled_charsmap = with_odd_rules(chance, normaliser.precompiled_charsmap)
        case _:
            table = normaliser.precompiled_charsmap
            normaliser.precompiled_charsmap = cases.damaged(chance, table).ljust(len(table), b"\0")[: len(table) or 9]
    words += [piece.piece, piece.piece.replace("▁", " ")]


def play(chance: Random, folder: Path) -> str:
    model = ModelProto.FromString(chance.choice(sound_models()))
    words = [*RULES, *SYMBOLS, *(piece.piece.replace("▁", " ") for piece in chance.sample(list(model.pieces), 12))]
    for _ in range(chance.choice([0, 1, 2, 4, 8])):
        change(chance, model, words)
    content = model.SerializeToString()
    if chance.random() < 0.1 and (spelling := chance.choice(model.pieces).piece.encode()):
        field = b"\n" + bytes([len(spelling) % 128]) + spelling  # protobuf's own setter takes only UTF-8
        content = content.replace(field, field[:-1] + b"\xc3", 1)
    (folder / "model").write_bytes(cases.damaged(chance, content) if chance.random() < 0.2 else content)
    return models.check(chance, folder / "model", words)
