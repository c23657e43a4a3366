"""Fine-tuning data, and the way to a trainer's own files.

chat     200,000 conversations of six turns, made of sentences of news, with SmolLM2's tokenizer and stock template. The
         peer is `datasets.map(num_proc=2)` around `apply_chat_template` with masks, in batches, with trl's tagged twin
         of the template. All ids and masks are compared; the twin also trains the line end after a turn.
nanogpt  ten copies of the corpus to train.bin, against a script in the manner of nanoGPT's.

The peers of `chat` and `nanogpt` run in the trainer's environment: run `python tests/environments.py trainer`.
"""

import json
import os
import random
from pathlib import Path

import numpy as np

import corpora
from harness import HERE, MB, PEERS, Bench, main, report, run, same, workflow

CHAT_MODEL, CONVERSATIONS = "HuggingFaceTB/SmolLM2-135M-Instruct", 200_000


def _trainer() -> Path:
    return Path(os.environ.get("SHARDSMITH_TRAINER") or HERE.parent / ".venv-trainer").absolute()


def _write_chats(bench: Bench, count: int) -> Path:
    """No sentence has a `<`. Some spell the control token <filename>, which the peer would take for that token."""
    sentences = [own for own in corpora.sentences(bench.news()) if "<" not in own]
    chance, path = random.Random(0), bench.scratch / f"chats-{count}.jsonl"
    with path.open("w") as file:
        for _ in range(count):
            turns = [("user", 1), ("assistant", 2)] * 3
            said = [{"role": role, "content": " ".join(chance.choices(sentences, k=size))} for role, size in turns]
            print(json.dumps({"messages": said}), file=file)
    return path


def _same_examples(outs: dict[str, Path]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    ours = pq.read_table(outs["ours"] / "results/train/parquet")
    theirs = pa.concat_tables(
        pa.ipc.open_stream(path).read_all() for path in sorted(outs["peer"].glob("saved/*.arrow"))
    )
    ids, labels, their_ids, mask = (
        np.concatenate([chunk.flatten().to_numpy() for chunk in column.chunks])
        for column in (ours["input_ids"], ours["labels"], theirs["input_ids"], theirs["mask"])
    )
    same("the ids", np.array_equal(ids, their_ids), True)
    same("the masks", np.array_equal(labels >= 0, (mask > 0) & (np.roll(mask, -1) > 0)), True)


def chat(bench: Bench) -> None:
    count = bench.scaled(CONVERSATIONS)
    chats, (template,) = (
        _write_chats(bench, count),
        _trainer().glob("lib/*/*/trl/chat_templates/smollm2_training.jinja"),
    )
    config = {"input": chats, "tokenizer": CHAT_MODEL, "chat": True}
    runs = bench.race(
        {
            "ours": lambda out: workflow(config, out),
            "peer": lambda out: run(
                [_trainer() / "bin/python", PEERS / "map_chats.py", chats, out, CHAT_MODEL, template]
            ),
        },
        _same_examples,
    )
    what = (
        f"{count:,} conversations ({chats.stat().st_size / MB:,.0f} MB), against datasets.map and apply_chat_template"
    )
    report(what, runs["ours"].seconds, runs["peer"].seconds, "s", at_least=6)
    half = workflow(config | {"input": _write_chats(bench, count // 2)}, bench.scratch / "half")
    report("peak memory of any process, against half as many", runs["ours"].peak, half.peak, "MB", at_least=0.9)


def nanogpt(bench: Bench) -> None:
    import filecmp

    corpus, model = bench.corpus("jsonl", copies=10), corpora.gpt2()
    runs = bench.race(
        {
            "ours": lambda out: workflow({"input": corpus, "tokenizer": model, "formats": ["nanogpt"]}, out),
            "peer": lambda out: run([_trainer() / "bin/python", PEERS / "prepare_bin.py", corpus, out, model]),
        },
        lambda outs: same(
            "train.bin",
            filecmp.cmp(outs["ours"] / "results/nanogpt/train.bin", outs["peer"] / "train.bin", False),
            True,
        ),
    )
    what = f"{corpus.stat().st_size / MB:,.0f} MB to train.bin, against datasets.map and tiktoken"
    report(what, runs["ours"].seconds, runs["peer"].seconds, "s", at_least=8)
    report("peak memory of any process", runs["ours"].peak, None, "MB", at_most=600)


if __name__ == "__main__":
    main(__doc__, [chat, nanogpt])
