"""Whole runs on the mixed corpus, to npz at `-j 2` and the default shard size. All ids are compared.

speed       ten times the corpus with a SentencePiece BPE model, against split, spm_encode and a packing script
datatrove   ten times the corpus with GPT-2, against datatrove. It needs the peers: see `harness.peers_python`
bert, xlmr  three times the corpus with the word cache, against `engine: reference`. A job may meet a document again
"""

import hashlib
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

import corpora
import shardsmith
from harness import MB, PEERS, Bench, datatrove_python, main, report, run, same, workflow

COPIES = 10


def _config(bench: Bench, corpus: Path) -> dict[str, Any]:
    return {"input": corpus, "separator": corpora.SEPARATOR, "tokenizer": bench.model("bpe"), "eos": corpora.SEPARATOR}


def _arrays(folder: Path) -> Iterator[NDArray[Any]]:
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as arrays:
            yield from arrays.values()


def _same_ids(model: Path, outs: dict[str, Path]) -> None:
    """spm_encode sees the separator as a line of its own, and so puts a lone space before it."""
    library = SentencePieceProcessor(model_file=str(model))
    space, separator = library.encode(corpora.SEPARATOR)
    ours, theirs = hashlib.sha256(), hashlib.sha256()
    for record in shardsmith.open(outs["ours"] / "results"):
        ours.update(record["tokens"].astype(np.uint32))
    for ids in _arrays(outs["peer"]):  # each holds whole lines
        theirs.update(ids[(ids != space) | (np.roll(ids, -1) != separator)])
    same("the ids", ours.hexdigest(), theirs.hexdigest())


def speed(bench: Bench) -> None:
    if not shutil.which("spm_encode"):
        sys.exit("This case needs spm_encode. Install Debian's package `sentencepiece`.")
    corpus, model = bench.corpus("txt", COPIES), bench.model("bpe")
    runs = bench.race(
        {
            "ours": lambda out: workflow(_config(bench, corpus), out),
            "peer": lambda out: run([sys.executable, PEERS / "split_and_spm_encode.py", corpus, model, out, 2]),
        },
        lambda outs: _same_ids(model, outs),
    )
    what = f"{corpus.stat().st_size / MB:,.0f} MB of text to npz, against split and spm_encode"
    report(what, runs["ours"].seconds, runs["peer"].seconds, "s", at_least=30)


def _same_as_datatrove(outs: dict[str, Path]) -> None:
    ours, theirs = hashlib.sha256(), hashlib.sha256()
    for record in shardsmith.open(outs["ours"] / "results"):
        ours.update(record["tokens"].astype("<u2"))
    for path in sorted((outs["peer"] / "tokens").glob("*.ds")):
        theirs.update(path.read_bytes())
    same("the ids", ours.hexdigest(), theirs.hexdigest())


def datatrove(bench: Bench) -> None:
    """The input is several files, since datatrove cannot share one among its workers."""
    model, corpus, python = corpora.gpt2(), bench.corpus("jsonl"), datatrove_python()
    folder = bench.scratch / "input"
    folder.mkdir()
    for copy in range(COPIES):
        shutil.copyfile(corpus, folder / f"{copy:02}.jsonl")
    runs = bench.race(
        {
            "ours": lambda out: workflow({"input": folder, "tokenizer": model}, out),
            "peer": lambda out: run([python, PEERS / "datatrove_tokenize.py", folder, model, out]),
        },
        _same_as_datatrove,
    )
    what = f"{COPIES * corpus.stat().st_size / MB:,.0f} MB of JSON Lines to GPT-2's tokens, against datatrove"
    report(what, runs["ours"].seconds, runs["peer"].seconds, "s", at_least=3)


def _digests(out: Path) -> list[bytes]:
    return [hashlib.sha256(record["tokens"]).digest() for record in shardsmith.open(out / "results")]


def _against_library(bench: Bench, name: str, repository: str, at_least: float | None, at_most: float | None) -> None:
    from huggingface_hub import hf_hub_download

    corpus = bench.corpus("jsonl", copies=3)
    config = {"input": corpus, "tokenizer": hf_hub_download(repository, "tokenizer.json")}
    ours, library = bench.race(
        {engine: partial(workflow, config | {"engine": engine}) for engine in ("auto", "reference")},
        lambda outs: same("the ids", *map(_digests, outs.values())),
    ).values()
    what = f"{corpus.stat().st_size / MB:,.0f} MB of JSON Lines to {name}'s tokens"
    report(f"{what}, peak memory of any process", ours.peak, None, "MB", at_most=at_most)
    report(f"{what}, against tokenizers", ours.seconds, library.seconds, "s", at_least)


def bert(bench: Bench) -> None:
    _against_library(bench, "BERT", "google-bert/bert-base-uncased", at_least=None, at_most=600)


def xlmr(bench: Bench) -> None:
    _against_library(bench, "XLM-R", "FacebookAI/xlm-roberta-base", at_least=4, at_most=None)


if __name__ == "__main__":
    main(__doc__, [speed, datatrove, bert, xlmr])
