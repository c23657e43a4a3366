"""Made-up records, with copies and near-copies within and across sources and splits, and the files that hold them."""

import gzip
import io
import json
import random
from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq
import sentencepiece
from config_reference import BAD

import shardsmith

WORDS = """the ferry leaves at nine and returns by dusk unless fog holds it in harbour where gulls wait for bread
a baker opens early to sell rolls while rain runs down his window on market day near old mill crème größe паром
""".split()
CHAT_TOKENS = ["<|user|>", "<|assistant|>", "<|end|>"]
SPECIAL_TOKENS = ["<|endoftext|>", *CHAT_TOKENS]
TEMPLATE = """{% for message in messages %}{{ "<|" + message.role + "|>\\n" + message.content + "<|end|>\\n" }}\
{% endfor %}{% if add_generation_prompt %}{{ "<|assistant|>\\n" }}{% endif %}"""
TRANSFORM = r"""
import pyarrow.compute as pc


def tidy(batch):
    batch = batch.filter(pc.invert(pc.match_substring(batch["text"], "spam").fill_null(False)))
    masked = pc.replace_substring_regex(batch["text"], r"\w+@\w+\.\w+", "email")
    return batch.set_column(batch.schema.get_field_index("text"), "text", masked)
"""
PLUGIN = """
from dataclasses import dataclass

import numpy as np

from shardsmith.extend import CorpusStep, RecordStep, Verdicts, origins, register


@register("sevens")
@dataclass(frozen=True)
class Sevens(CorpusStep):
    reads_text, fields = False, ["id"]

    def gather(self, blocks, target):
        target.write_bytes(b"".join(origins(b)[b["id"].to_numpy() % 7 == 0].tobytes() for b in blocks))

    def decide(self, gathered, target):
        target.touch()

    def verdicts(self, gathered, decision, part):
        return Verdicts.of(self.name, np.fromfile(gathered, np.uint32))


@register("nines")
@dataclass(frozen=True)
class Nines(RecordStep):
    reads_text, fields, is_costly = False, ["id"], True

    def apply(self, blocks, context):
        return (context.keep_only(b, b["id"].to_numpy() % 9 != 0, self.name) for b in blocks)
"""
STORIES = 70
"""Of each kind of source. All its files draw from them, so many records have copies."""


def _sentence(chance):
    return " ".join(chance.choices(WORDS, k=chance.randint(8, 11))) + "."


def story(kind, seed, number):
    """Its lines. A story is too short to have near-copies, or so long that one more word leaves 95% of its 5-grams."""
    chance = random.Random(f"{kind} {seed} {number}")
    lines = [_sentence(chance) for _ in range(chance.choice([2, 2, 6, 6, 7, 8, 10, 14]))]
    lines[0] = {3: "spam ", 7: "lorem ipsum "}.get(number % 17, "") + lines[0]
    if kind == "text" and number % 17 == 11:
        lines[0] = "see <|endoftext|> " + lines[0]
    return lines


def evaluation_items(seed):
    """Some stories of each kind have 16 words of an item."""
    lines = (story(kind, seed, number)[-2:] for kind in ("text", "chat", "prompt") for number in range(0, STORIES, 9))
    return [{"question": "Who wrote this? " + " ".join(own)} for own in lines]


def records(kind, seed, name, count, has_nulls):
    """Those of one file. `kind` is text, prompt, chat or sharegpt; the last two tell the same stories."""
    chance = random.Random(f"{seed} {name}")
    made = []
    for _ in range(count):
        id, number = chance.randrange(10**9), chance.randrange(STORIES)
        lines = story("chat" if kind == "sharegpt" else kind, seed, number)
        if len(lines) > 2:
            lines = _variant(lines, chance, kind == "text")
        record = {"id": id, "score": chance.randrange(6), "meta": {"url": f"page/{id}"}, "text": "\n".join(lines)}
        record |= _fields_of(kind, lines, number)
        if kind in ("text", "prompt") and made and chance.random() < 0.06:
            blank = chance.choice(["", " \n", None if has_nulls else ""])
            record |= {"text": blank, "title": "", "input_ids": []} if kind == "text" else {"answer": blank}
        made.append(record)
    return made


def _variant(lines, chance, may_be_edited):
    """The story or a near-copy of it. The transform or `c4` makes exact copies of some of those."""
    *start, last = lines
    variants = [lines] * 4 + [[*start, last.capitalize()], [*start, last[:-1] + " today."]]
    if may_be_edited:
        variants += [[*lines, "menu"], [*start, last[:-1] + " ann@mail.org."], [*start, last[:-1] + " ann@mail.com."]]
        variants = variants if len(lines) >= 10 else variants[:-2]
    return chance.choice(variants)


def _fields_of(kind, lines, number):
    if kind == "text":
        return {"title": WORDS[number % len(WORDS)], "input_ids": [len(word) + 9 for word in " ".join(lines).split()]}
    cuts = [0, 1, 2, 3, None] if kind != "prompt" and len(lines) in (7, 10) else [0, len(lines) // 2 - 1 or 1, None]
    turns = ["\n".join(lines[start:end]) for start, end in pairwise(cuts)]
    if kind == "prompt":
        return {"question": turns[0], "answer": turns[1]}
    if kind == "sharegpt":
        return {"conversations": [{"from": ("human", "gpt")[n % 2], "value": own} for n, own in enumerate(turns)]}
    messages = [{"role": ("user", "assistant")[n % 2], "content": own} for n, own in enumerate(turns)]
    if number % 17 == 5:  # These have nothing to train on, unlike their copies in ShareGPT's layout.
        messages[1::2] = [own | {"weight": 0} for own in messages[1::2]]
    return {"messages": messages}


def file_of(records, suffix):
    if suffix == "parquet":
        pq.write_table(pa.Table.from_pylist(records), file := io.BytesIO(), row_group_size=5)
        return file.getvalue()
    lines = "".join(('{"text": "cut' if own == BAD else json.dumps(own)) + "\n" for own in records).encode()
    return gzip.compress(lines, mtime=0) if suffix == "jsonl.gz" else lines


def write_models(folder):
    """A SentencePiece model and a tokenizer.json, both of which decode to the very text."""
    lines = [line for number in range(STORIES) for line in story("text", 0, number)]
    with (folder / "sp.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=file,
            model_type="bpe",
            vocab_size=380,
            user_defined_symbols=CHAT_TOKENS,
            byte_fallback=True,
            normalization_rule_name="identity",
            remove_extra_whitespaces=False,
            minloglevel=2,
        )
    (folder / "lines.txt").write_bytes("\n".join(lines).encode())
    vocab, merges = shardsmith.train_bpe(folder / "lines.txt", 360, SPECIAL_TOKENS)
    shardsmith.Tokenizer.from_bpe(vocab, merges, SPECIAL_TOKENS).save(folder / "bpe")
