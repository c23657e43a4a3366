"""A trained model's folder in transformers."""

import json
import os
import subprocess
from pathlib import Path

from training_texts import prose, trained

import runs
import shardsmith
from shardsmith.tokenizers.training import Recipe
from shardsmith.tokenizers.training.folder import write_folder

PEERS = Path(os.environ.get("SHARDSMITH_PEERS") or runs.ROOT / ".venv-peers").absolute()
TEXTS = [*prose(3, 10, 20), " a space first", "two  spaces\n\n and \U0001f980 ", "\ufb01ne"]
SPECIALS = ["<|n|>", "<|end|>"]
NFKC = {"normalization_rule_name": "nfkc", "remove_extra_whitespaces": True}
RECIPES = {
    "byte-bpe": (Recipe("byte-bpe", 600, SPECIALS), "<|end|>"),
    "bpe": (Recipe("bpe", 600, SPECIALS), True),
    "unigram": (Recipe("unigram", 600, SPECIALS), "<|end|>"),
    "normalising": (Recipe("bpe", 600, options=NFKC), True),
}
SCRIPT = """
import json, sys
from transformers import AutoTokenizer
results = {}
for name, texts in json.load(sys.stdin).items():
    tokenizer = AutoTokenizer.from_pretrained(name)
    ids = tokenizer(texts).input_ids
    results[name] = [tokenizer.eos_token, tokenizer.eos_token_id, len(tokenizer), ids, tokenizer.batch_decode(ids)]
print(json.dumps(results))
"""


def test_auto_tokenizer_has_the_same_eos_and_ids(tmp_path):
    runs.require((PEERS / "bin/python").exists(), "The peers' environment")
    texts, expected = {}, {}
    for name, (recipe, eos) in RECIPES.items():
        (tmp_path / name).mkdir()
        write_folder(tmp_path / name, trained(prose(2), recipe, tmp_path).model, {"bos": False, "eos": eos})
        ours, token = shardsmith.Tokenizer(tmp_path / name), "</s>" if eos is True else eos
        texts[name] = TEXTS if name == "byte-bpe" else [*TEXTS, "x<|n|>y z", "<|n|> z"]
        ids = ours.encode_batch(texts[name])
        assert ours.eos_id == ours.token_id(token)
        expected[name] = [token, ours.eos_id, 600, [row.tolist() for row in ids], list(map(ours.decode, ids))]
    command, offline = [PEERS / "bin/python", "-c", SCRIPT], os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run(command, input=json.dumps(texts), cwd=tmp_path, env=offline, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for name, found in json.loads(done.stdout).items():
        assert found == expected.pop(name), name
    assert not expected
