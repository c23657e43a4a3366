"""Compares our rendering and mask of every stock template in trl with transformers' of its tagged twin.

It runs in the trainer's environment, and prints a verdict for each template as JSON.
"""

import datetime
import json
import re
from pathlib import Path
from unittest.mock import patch

import trl
from transformers.utils import chat_template_utils as theirs

from shardsmith import ShardsmithError
from shardsmith.chat import budget, probes
from shardsmith.chat.renderer import Renderer
from shardsmith.chat.sandbox import Template
from shardsmith.sources.faults import RecordError

TOKENS = {"bos_token": "<s>", "eos_token": "</s>"}
TURNS = "What is 2 + 2?", "It is four. Größe!", "And twice that?", "Eight,\nof course.", "Thanks", "You are welcome."
MESSAGES = [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(TURNS)]
IN_PARTS = [{**own, "content": [{"type": "text", "text": own["content"]}]} for own in MESSAGES]


class Today(datetime.datetime):
    @classmethod
    def now(cls):
        return cls(2025, 1, 1)


def rendered(source):
    """The text, and its trained stretches. Templates for images take a message only in parts."""
    for messages in MESSAGES, IN_PARTS:
        try:
            (text,), (spans,) = theirs.render_jinja_template(
                [messages], chat_template=source, return_assistant_tokens_mask=True, **TOKENS
            )
        except Exception:
            continue
        if all(turn in text for turn in TURNS):
            edges = [edge for span in spans if span[0] < span[1] for edge in span]
            edges = [edge for edge in edges if edges.count(edge) == 1]  # Spans that touch are one.
            return text, [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    raise AssertionError("transformers cannot render it")


def check_limits(template):
    """Without the fixed part of the limits, which would hide a template that outgrows the rest on longer chats."""
    long = [{**own, "content": own["content"] * 200} for own in MESSAGES]
    with patch.multiple(budget, STEPS=0, LENGTH=0):
        for messages, tools in (MESSAGES * 20, None), (long * 3, None), (probes.with_calls(2) * 20, probes.TOOLS):
            probes.tried(template, messages, tools)  # raises if a limit is passed


def verdict(path):
    source, twin = path.read_text(), path.with_stem(f"{path.stem}_training")
    added = dict.fromkeys([*TOKENS.values(), *re.findall(r"<[^<>\s'\"]+>|\[/?[A-Z_]+\]", source)], True)
    try:
        template = Template(source, path.name, TOKENS, "2025-01-01")
        ours = Renderer(template, added, "assistant", print).render(MESSAGES, None)
    except (ShardsmithError, RecordError) as error:
        return "refused", str(error)
    check_limits(template)
    if ours.text.decode() != rendered(source)[0]:
        return "other text", ours.text.decode()
    trained = [ours.text[start:end].decode().strip() for start, end in ours.spans]
    if not all(answer in own for answer, own in zip(TURNS[1::2], trained, strict=True)):
        return "misses an answer", trained
    if any(question in own for question in TURNS[::2] for own in trained):
        return "trains a question", trained
    twin = path if re.search(r"{%-?\s*generation", source) else twin  # Its own tags decide.
    if not twin.exists():
        return "no twin", trained
    text, tagged = rendered(twin.read_text())
    tagged = list(filter(None, map(str.strip, tagged)))
    if trained == tagged:
        return "agrees", trained
    return "differs" if text == ours.text.decode() else "twin has other text", [trained, tagged]


if __name__ == "__main__":
    paths = sorted(Path(trl.__file__).with_name("chat_templates").glob("*.jinja"))
    with patch.object(theirs, "datetime", Today):
        print(json.dumps({path.stem: verdict(path) for path in paths if not path.stem.endswith("_training")}))
