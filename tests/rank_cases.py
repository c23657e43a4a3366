"""A small rank file and tekken.json, and the makers' real ones with their own code."""

import base64
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import tiktoken

import runs
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.bytelevel.patterns import CL100K, TEKKEN

MAKERS = Path(os.environ.get("SHARDSMITH_MAKERS") or runs.ROOT / ".venv-makers").absolute()
REAL = {
    "llama3": "llama_models/llama3/tokenizer.model",
    "llama4": "llama_models/llama4/tokenizer.model",
    "qwen": "dashscope/resources/qwen.tiktoken",
    "tekken": "mistral_common/data/tekken_240911.json",
}

_PREFIXES = (f" {word}".encode()[:size] for word in runs.WORDS for size in range(2, 7))
TOKENS = [*(bytes([byte]) for byte in range(256)), *dict.fromkeys(_PREFIXES)]
BOS, EOS, TURN = len(TOKENS), len(TOKENS) + 1, len(TOKENS) + 5
SPECIAL = {"<|begin_of_text|>": BOS, "<|end_of_text|>": EOS, "<|turn|>": TURN}


def rank_file(path, tokens=TOKENS):
    runs.write(path, b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens)))
    return path


def named(path, **keys):
    """The value of `tokenizer` for the small rank file."""
    return {"tiktoken": str(path), "pattern": "llama3", "special_tokens": SPECIAL, **keys}


def library(pattern=CL100K, tokens=TOKENS):
    ranks = {token: rank for rank, token in enumerate(tokens)}
    return tiktoken.Encoding("small", pat_str=pattern, mergeable_ranks=ranks, special_tokens=SPECIAL)


def tekken(version="v3", **fields):
    """It has 30 special tokens, and does not use the last 10 of its ordinary ones."""
    sizes = {"default_vocab_size": len(TOKENS) + 20, "default_num_special_tokens": 30}
    vocab = [{"rank": rank, "token_bytes": base64.b64encode(token).decode()} for rank, token in enumerate(TOKENS)]
    return json.dumps({"config": {"pattern": TEKKEN, "version": version, **sizes}, "vocab": vocab, **fields}).encode()


def tekken_ids(text):
    return [rank + 30 for rank in library(TEKKEN, TOKENS[:-10]).encode_ordinary(text)]


def encode(encoder, texts):
    ids = encoder.encode(Ragged.from_strings(texts))
    return [ids[row].tolist() for row in range(len(ids))]


def hard_texts():
    """Prose, code, mixtures of awkward pieces, and characters from all over Unicode."""
    chance = random.Random(0)
    pieces = [
        *runs.WORDS,
        *"'s 'LL ’t HTTPServer camelCase ǅ ſ 1234567 ٣٤ ½ / ... 😀 👩‍👩‍👧 हिन्दी ภาษาไทย 한국어".split(),
        *[" ", " ", "  ", "\n", "\r\n", "\n\n ", "\t", "\u00a0", "\u3000", "\x00", "\x85", "e\u0301", "\u212b"],
        *["<|end_of_text|>", "<|endoftext|>", "<|im_start|>", "<|eot_id|>", "<|eot|>", "<|", "[INST]", "</s>"],
    ]
    points = [*range(0xD800), *range(0xE000, 0x32400)]
    return [
        "",
        Path(random.__file__).read_text(),
        *runs.texts(50),
        *("".join(chance.choices(pieces, k=chance.randrange(1, 30))) for _ in range(1500)),
        *("a".join(map(chr, chance.choices(points, k=20))) for _ in range(500)),
    ]


def real(name):
    runs.require((MAKERS / "complete").exists(), f"{MAKERS} (run `.ci/install-makers {MAKERS}`)")
    return MAKERS / REAL[name]


_MAKERS_CODE = """
import importlib, json, pathlib, sys, types

folder, name, path = sys.argv[1:]
sys.path.append(folder)
texts, parsed = json.load(sys.stdin), None
if name == "tekken":
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    own = Tekkenizer.from_file(path)
    plain = [own.encode(text, bos=False, eos=False) for text in texts]
    special = {own.id_to_piece(id): id for id in range(own.num_special_tokens)}
    roles, size = [own.bos_id, own.eos_id, own.pad_id], own.n_words
elif name == "qwen":
    for package in "dashscope", "dashscope.tokenizers":  # Their own __init__ would import the whole client.
        sys.modules[package] = types.ModuleType(package)
        sys.modules[package].__path__ = [str(pathlib.Path(folder, *package.split(".")))]
    from dashscope.tokenizers.qwen_tokenizer import SPECIAL_TOKENS, QwenTokenizer

    own = QwenTokenizer(path)
    plain, parsed = ([own.encode(text, allowed_special=allowed) for text in texts] for allowed in (set(), "all"))
    special = {token: id for id, token in SPECIAL_TOKENS}
    roles, size = [own.eod_id, own.eod_id, None], own._tokenizer.n_vocab
else:
    own = importlib.import_module(f"llama_models.{name}.tokenizer").Tokenizer(pathlib.Path(path))
    plain, parsed = (
        [own.encode(text, bos=False, eos=False, allowed_special=allowed) for text in texts]
        for allowed in (set(), "all")
    )
    special, roles, size = own.special_tokens, [own.bos_id, own.eos_id, own.pad_id], own.n_words
json.dump({"plain": plain, "parsed": parsed, "special": special, "roles": roles, "size": size}, sys.stdout)
"""


def by_its_maker(name, texts):
    """What the maker's own tokenizer says of itself and of the texts."""
    command = [sys.executable, "-c", _MAKERS_CODE, MAKERS, name, real(name)]
    return json.loads(subprocess.check_output(command, input=json.dumps(texts), text=True))
