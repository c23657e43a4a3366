"""Chats for the trainers that take shifted labels or masks, and the text that a batch of theirs trains."""

from itertools import groupby
from pathlib import Path

import pyarrow.parquet as pq
from stage_runs import build, put

import runs
import shardsmith
from shardsmith import trainers
from shardsmith.tokenizers import hub, locate

CHATS = [("Sky?", "Blue.", "Why?", "Light scatters."), ("When does the ferry leave?", "At nine."), ("Sea?", "Green.")]
RECORDS = [
    {"messages": [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(chat)]}
    for chat in CHATS
]
TEMPLATE = """{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""
"""An example ends with a trained token, which leaves no slack at its border."""
MARKED = sorted(
    "".join(
        f"<|im_start|>user\n{question}<|im_end|><|im_start|>assistant\n[{answer}<|im_end|>]"
        for question, answer in zip(chat[::2], chat[1::2], strict=True)
    )
    for chat in CHATS
)


def call_for(trainer, **changes):
    """Build with the keys of `init --for`, and return the call that the run prints, or None."""
    put("data/a.jsonl", RECORDS)
    Path("mine.jinja").write_text(TEMPLATE)
    model = hub.fetch(locate.OnHub("HuggingFaceTB/SmolLM2-135M-Instruct", None)).model.path.parent
    build(tokenizer=str(model), chat={"template": "mine.jinja"}, **trainers.keys_for(trainer, "examples") | changes)
    return trainers.TRAINERS[trainer].call(trainers.Output("results", runs.manifest(Path("results"))))


def stored_rows():
    return pq.read_table("results/train/parquet").to_pylist()


def marked(ids, is_next_trained):
    """Return the text of one sequence, with the trained targets in brackets."""
    assert len(ids) == len(is_next_trained) and not is_next_trained[-1]
    decode = shardsmith.open("results").tokenizer.decode
    stretches = groupby(zip(ids, [False, *map(bool, is_next_trained)], strict=False), lambda token: token[1])
    return "".join(
        ("[{}]" if is_trained else "{}").format(decode([id for id, _ in own], keep_special_tokens=True))
        for is_trained, own in stretches
    )
