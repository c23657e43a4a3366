"""tokenizer.json files, most of them byte-level: made at random, with odd fields, and with damaged bytes."""

import json
from pathlib import Path
from random import Random
from typing import Any

import cases
from hf_cases import PRE_TOKENIZERS, added, byte_level, small_bpe
from targets import models
from tokenizers import Tokenizer

from shardsmith.tokenizers.bytelevel.alphabet import spell

ODD_VALUES = [
    None,
    True,
    0,
    -1,
    0.5,
    65_536,
    1 << 20,
    (1 << 32) - 1,
    "",
    "a",
    " ",
    "\0",
    "中",
    [],
    {},
    ["a"],
    ["", "a"],
]
FLAGS = ["lstrip", "rstrip", "normalized", "special"]


def tokenizer(chance: Random, words: list[str]) -> dict[str, Any]:
    fields = small_bpe(merges=[], ignore_merges=chance.random() < 0.3)
    vocab, merges = fields["model"]["vocab"], fields["model"]["merges"]
    for _ in range(40):
        parts = list(spell("".join(chance.choices(words, k=chance.randint(1, 3))).encode())[:24])
        for _ in range(chance.randint(0, len(parts) - 1)):
            at = chance.randrange(len(parts) - 1)
            merges.append(parts[at : at + 2])
            parts[at : at + 2] = ["".join(merges[-1])]
            vocab.setdefault(parts[at], len(vocab))
        vocab.setdefault("".join(parts), len(vocab))
    if chance.random() < 0.3:
        chance.shuffle(merges)
    if chance.random() < 0.2:
        del vocab[chance.choice(sorted(vocab.keys() - {part for merge in merges for part in [*merge, "".join(merge)]}))]
    contents = [
        "".join(chance.choices([*words, "<|", "|>"], k=chance.randint(1, 3))) for _ in range(chance.randint(0, 4))
    ]
    words += contents
    return fields | {
        "added_tokens": [added(content, **{flag: chance.random() < 0.3 for flag in FLAGS}) for content in contents],
        "pre_tokenizer": chance.choice([*PRE_TOKENIZERS.values(), byte_level(add_prefix_space=True)]),
        "normalizer": chance.choice([None, None, {"type": "NFC"}]),
    }


def dress(chance: Random, fields: dict[str, Any]) -> None:
    """Adds what only the library and the search for BOS and EOS look at."""
    vocab = fields["model"]["vocab"]
    single = [{"SpecialToken": {"id": "a", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}]
    template = {"single": [*single, single[0]], "pair": single}
    template["special_tokens"] = {"a": {"id": "a", "ids": [97], "tokens": ["a"]}}
    fields["post_processor"] = chance.choice(
        [{"type": "TemplateProcessing", **template}, {"type": "BertProcessing", "sep": ["a", 97], "cls": ["b", 98]}]
    )
    fields["decoder"] = byte_level()
    if chance.random() < 0.5:
        pieces = {"type": "WordPiece", "unk_token": "a", "continuing_subword_prefix": "##", "vocab": vocab}
        unigram = {"type": "Unigram", "unk_id": 0, "vocab": [[token, -chance.random()] for token in vocab]}
        fields["model"] = chance.choice([pieces | {"max_input_chars_per_word": 100}, unigram])
        fields["pre_tokenizer"], fields["decoder"] = {"type": "Whitespace"}, None


def change(chance: Random, holder: Any) -> None:
    key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if holder[key] and isinstance(holder[key], dict | list) and chance.random() < 0.9:
        change(chance, holder[key])
    elif chance.random() < 0.2:
        del holder[key]
    else:
        holder[key] = json.loads(json.dumps(chance.choice(ODD_VALUES)))


def play(chance: Random, folder: Path) -> str:
    words = chance.sample(cases.AWKWARD, 8)
    fields = tokenizer(chance, words)
    if chance.random() < 0.4:
        dress(chance, fields)
    fields = json.loads(json.dumps(fields))
    if chance.random() < 0.4:  # in the library's newer format
        fields = json.loads(Tokenizer.from_str(json.dumps(fields)).to_str()) | {"role_to_token": {"eos_token": "a"}}
    holders = fields, fields["model"], fields.get("post_processor") or fields
    for _ in range(chance.choice([0, 0, 1, 2])):
        change(chance, chance.choice(holders))
    content = json.dumps(fields, ensure_ascii=False).encode()
    (folder / "tokenizer.json").write_bytes(cases.damaged(chance, content) if chance.random() < 0.15 else content)
    return models.check(chance, folder / "tokenizer.json", words)
