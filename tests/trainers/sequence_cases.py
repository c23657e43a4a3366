"""Data for LlamaFactory and Axolotl, and what `datasets` finds in the output that is made of it."""

import json
from itertools import groupby
from pathlib import Path

import yaml
from stage_runs import build, put

import environments
import runs
import shardsmith
from shardsmith import trainers
from shardsmith.tokenizers import hub, locate

CHATS = [
    [("user", "Sky?"), ("assistant", "Blue."), ("user", "Why?"), ("assistant", "Light scatters.")],
    [("user", "When does the ferry leave?"), ("assistant", "At nine.")],
]
RECORDS = [{"messages": [{"role": role, "content": text} for role, text in chat]} for chat in CHATS]
SYSTEM = "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>\n"


def asking(question):
    return f"<|im_start|>user\n{question}<|im_end|>\n<|im_start|>assistant\n"


MARKED = [
    f"{SYSTEM}{asking('Sky?')}[Blue.<|im_end|>]\n{asking('Why?')}[Light scatters.<|im_end|>]\n",
    f"{SYSTEM}{asking('When does the ferry leave?')}[At nine.<|im_end|>]\n",
]
_LOAD = """
import datasets, json, sys
loaded = [datasets.load_from_disk(path) for path in sys.argv[1:]]
found = [{k: v.to_list() for k, v in data.items()} if isinstance(data, dict) else data.to_list() for data in loaded]
json.dump(found, open("loaded.json", "w"))
"""


def model():
    return hub.fetch(locate.OnHub("HuggingFaceTB/SmolLM2-135M-Instruct", None)).model.path.parent


def settings(trainer, holds, records, output="results", **changes):
    """Build with the keys of `init --for`, and return the trainer's settings as the run prints them, or None."""
    put(f"{output}.jsonl", records)
    keys = {"chat": True} if holds != "text" else {}
    keys |= trainers.keys_for(trainer, holds) | changes
    build(input=f"{output}.jsonl", output=output, tokenizer=str(model()), **keys)
    call = trainers.TRAINERS[trainer].call(trainers.Output(output, runs.manifest(Path(output))))
    return call and yaml.safe_load(call)


def load_from_disk(*paths):
    python = environments.python("trainer", Path.cwd())
    runs.command(".", [python, "-c", _LOAD, *paths])
    return json.loads(Path("loaded.json").read_text())


def marked(record, prefix=""):
    """Return the text that is attended to, with what is trained in brackets. The model shifts the labels itself."""
    tokenizer = shardsmith.Tokenizer(model())
    tokens = list(zip(*(record[prefix + name] for name in ("input_ids", "attention_mask", "labels")), strict=True))
    assert all(label == -100 or (label == id and is_seen) for id, is_seen, label in tokens)
    stretches = groupby((token for token in tokens if token[1]), lambda token: token[2] != -100)
    return "".join(
        ("[{}]" if is_trained else "{}").format(tokenizer.decode([id for id, _, _ in own], keep_special_tokens=True))
        for is_trained, own in stretches
    )
