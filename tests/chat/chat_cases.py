"""Conversations, and the trained text of what becomes of them."""

from functools import cache
from itertools import groupby
from pathlib import Path

import shardsmith
from shardsmith.tokenizers import hub, locate

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
END = "<|im_end|>"
WITH_TOOLS = """{% if tools %}<|im_start|>system
{{ tools|tojson }}<|im_end|>
{% endif %}{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}{% for call in message.tool_calls %}{{ call.function|tojson }}{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


@cache
def model():
    return str(hub.fetch(locate.OnHub(MODEL, None)).model.path.parent)


def chat(*texts, **fields):
    turns = [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]
    return {"messages": turns, **fields}


def template(source):
    Path("mine.jinja").write_text(source)
    return {"template": "mine.jinja"}


def trained(split="train"):
    """Of each record, the text of each stretch that is trained."""
    data = shardsmith.open("results", split)

    def stretches(labels):
        runs = (list(run) for is_trained, run in groupby(labels, lambda id: id >= 0) if is_trained)
        return [data.tokenizer.decode(run, keep_special_tokens=True) for run in runs]

    return [stretches(record["labels"].tolist()) for record in data]
