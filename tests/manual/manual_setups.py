"""What each page of the manual takes for granted: its files, and the keys that its fragments of configs leave out."""

import base64
import gzip
import io
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import fasttext_cases
import pyarrow as pa
import pyarrow.parquet as pq
import soundfile
import zstandard
from curation_cases import GERMAN, prose
from layout_cases import png, tar
from manual_blocks import blocks_of
from stage_runs import build

import runs
import warc_cases

FORMATS = ["lmdb", "mds", "parquet", "webdataset", "arrow", "jsonl"]
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WHOLE = {"input": "data/web", "tokenizer": "sp.model"}
"""What a fragment gets unless its page says otherwise."""


def documents(first, count=60):
    return [prose(seed) for seed in range(first, first + count)]


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def exchange(*texts):
    return [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(texts)]


def corpus():
    """Every page starts with these files, and with sp.model."""
    return {
        "data/a.jsonl.gz": gzip.compress(runs.jsonl(documents(0))),
        "data/web/a.jsonl.gz": gzip.compress(jsonl({"text": own, "content": own} for own in documents(100))),
        "data/code/a.jsonl": runs.jsonl(documents(200)),
        **{f"data/books/{number}.txt": text for number, text in enumerate(documents(300, 10))},
    }


@dataclass
class Setup:
    files: Callable[[], dict] = dict
    """More files, by their path or URL."""
    fragments: dict = field(default_factory=dict)
    """By a key that a fragment has, the keys that it gets. None leaves a key of WHOLE out."""
    changes: dict = field(default_factory=dict)
    """Texts of the blocks, and what stands for them here. Each must be in some block."""
    before_configs: Callable[[], None] = lambda: None
    before_python: Callable[[], None] = lambda: None
    """By default, the Python blocks find in `results` what the first config has written."""
    environment: str | None = None
    """Of the Python blocks, if not that of the tests: `trainer` or `peers`."""
    rules: Callable[[str], str] = lambda snakefile: snakefile
    """Completes a Snakefile, which is a block with those before it."""


def _tuning_files():
    long = exchange("Tell me all.", " ".join(documents(0, 7)))
    pairs = [{"prompt": f"Is {n} even?\n", "chosen": "It is.", "rejected": "It is not."} for n in range(0, 8, 2)]
    return {
        "data/chats.jsonl": jsonl([{"messages": exchange("When?", "At nine.")}, {"messages": long}]),
        "alpaca.json": json.dumps(
            [{"instruction": "Add.", "input": f"{n} + 1", "output": str(n + 1)} for n in range(5)]
        ),
        "pairs.jsonl": jsonl(pairs),
    }


def _parquet(texts):
    pq.write_table(pa.table({"text": texts}), content := io.BytesIO())
    return content.getvalue()


def _remote_files():
    pages = {f"https://a.example/{n}": warc_cases.page(text) for n, text in enumerate(documents(700, 5))}
    return {
        "s3://bucket/crawl/2025/a.jsonl.zst": zstandard.compress(runs.jsonl(documents(400, 5))),
        "hf://datasets/owner/name/a.parquet": _parquet(documents(600, 5)),
        "https://example.org/corpus.jsonl.gz": gzip.compress(runs.jsonl(documents(500, 5))),
        "https://example.org/crawl/a.warc.gz": warc_cases.crawl(pages),
        "warc.paths.gz": gzip.compress(b"crawl/a.warc.gz\n"),
    }


def _input_files():
    return {
        "data/books/a.txt": "Crème brûlée.\n\nStraße.".encode("cp1252"),
        "data/notes/2024/a.txt": "The ferry leaves at nine.",
        "data/notes/drafts/b.txt": "The ferry",
        "data/held-out.csv": "id,body\n1,The ferry leaves at nine.\n",
    }


def _pictures():
    names = [f"{split}/{label}/{n}.png" for split in ("train", "val") for label in ("cat", "dog") for n in range(20)]
    soundfile.write(sound := io.BytesIO(), [0.0] * 800, 8000, format="wav")
    speech = {f"data/speech/train/{word}/1.wav": sound.getvalue() for word in ("yes", "no")}
    return {"data/pictures.tar": tar({name: png(shade) for shade, name in enumerate(names)}), **speech}


def _rank_file():
    tokens = [*(bytes([byte]) for byte in range(256)), b"th", b"the"]
    lines = (b"%b %d\n" % (base64.b64encode(token), rank) for rank, token in enumerate(tokens))
    return {"Llama-3-8B/original/tokenizer.model": b"".join(lines)}


def _tokenized_sources():
    build(**WHOLE, output="web-tokens")
    build(**WHOLE | {"input": "data/code"}, output="s3://bucket/code-tokens")


def _cleaned_corpus():
    runs.write(Path("scored.jsonl"), jsonl({"text": text, "score": n / 60} for n, text in enumerate(documents(0))))
    build(input="scored.jsonl", tokenizer="none", formats=["jsonl"], output="clean")


def _every_format():
    build(**WHOLE, formats=FORMATS, lmdb={"merge": True})
    build(**WHOLE, formats=["lmdb"], output="unmerged")


def _classifiers():
    fasttext_cases.train(Path("quality.bin"))
    runs.write(Path("good-pages/a.jsonl"), runs.jsonl(documents(700)))


def _transform_files():
    (code,) = (block.text for block in blocks_of(runs.ROOT / "docs/transform.md") if block.language == "python")
    return {"tidy.py": code, "words.txt": "nature object"}


def _host_rules(snakefile):
    """The second block is about a config that names a folder, which a pattern fills."""
    if "await_inputs" not in snakefile:
        return snakefile
    pattern = 'rule fetch:\n    output: "raw/{name}.jsonl"\n    shell: "cp data/code/a.jsonl {output}"\n\n'
    return snakefile.replace('"input": "raw/corpus.jsonl.gz"', '"input": "raw/*.jsonl"') + "\n" + pattern


FIT = """import pathlib, sys
import numpy as np
tokens = sum(len(array) for path in pathlib.Path(sys.argv[1]).iterdir() for array in np.load(path).values())
assert tokens
pathlib.Path(sys.argv[2]).write_text(str(tokens))
"""

SETUPS = {
    "docs/scoring.md": Setup(changes={"label: hq": "label: eng_Latn"}, before_configs=_classifiers),
    "docs/curation.md": Setup(
        lambda: {
            "data/evals/a.jsonl": jsonl([{"question": prose(100), "answer": "Nine."}]),
            "data/german/a.jsonl": jsonl([{"text": GERMAN}]),
            "data/old-crawl/a.jsonl": jsonl([{"content": prose(101)}]),
            "pages.jsonl": jsonl({"url": f"a.org/{n % 50}", "text": text} for n, text in enumerate(documents(0))),
        },
        fragments={"steps": {"input": "pages.jsonl"}},
        before_configs=lambda: build(**WHOLE | {"input": "data/code"}, output="phase-1"),
    ),
    "docs/fine-tuning.md": Setup(
        _tuning_files,
        fragments={
            "completion": {"input": "pairs.jsonl"},
            "sequence_length": {"input": "data/chats.jsonl", "tokenizer": CHAT_MODEL, "chat": True},
        },
        changes={"SFTConfig(": "SFTConfig(**on_cpu, "},
        environment="trainer",
    ),
    "docs/formats.md": Setup(before_python=_every_format, environment="peers"),
    "docs/inputs.md": Setup(_input_files),
    "docs/pretraining.md": Setup(
        fragments={"output": {"tokenizer": None}},
        changes={"token_budget: 10B": "token_budget: 20K"},
        before_configs=_tokenized_sources,
        before_python=lambda: build(**WHOLE, sequence_length=64, columns=["input_ids", "attention_mask", "labels"]),
        environment="trainer",
    ),
    "docs/reading.md": Setup(
        changes={"length=1025, ": "length=1025, steps=3, "},
        before_python=lambda: build(
            input=["data/web", "data/books", "data/code"], tokenizer="sp.model", sequence_length=256, shuffle=False
        ),
    ),
    "docs/records.md": Setup(_pictures, before_configs=_cleaned_corpus),
    "docs/remote.md": Setup(_remote_files),
    "docs/reuse.md": Setup(
        lambda: {"fit.py": FIT, "https://example.org/corpus.jsonl.gz": corpus()["data/a.jsonl.gz"]}, rules=_host_rules
    ),
    "docs/s3.md": Setup(changes={"/scratch/shards": "scratch/shards"}),
    "docs/selecting.md": Setup(
        lambda: {
            "pages.jsonl": jsonl(
                {"url": f"https://{n % 6}.example/", "quality": n / 60, "text": f"{text} jo@mail.example"}
                for n, text in enumerate(documents(0))
            ),
            "domains.txt": "3.example\n",
        }
    ),
    "docs/tokenizers.md": Setup(_rank_file, environment="trainer"),
    "docs/web.md": Setup(
        lambda: {
            "crawl/a.warc.gz": warc_cases.crawl(
                {f"https://example.org/{n}": warc_cases.page(text) for n, text in enumerate(documents(0))}
            )
        }
    ),
    "docs/tutorial.md": Setup(
        lambda: {f"pages/{n}.html": warc_cases.page(" ".join(documents(n * 4, 4))) for n in range(100)},
        changes={"vocab_size: 2000": "vocab_size: 400", "steps=301": "steps=10"},
    ),
    "docs/transform.md": Setup(_transform_files),
    "docs/training.md": Setup(
        lambda: {"corpus.txt": "<|endoftext|>".join(documents(0))}, changes={"vocab_size: 32000": "vocab_size: 500"}
    ),
}
