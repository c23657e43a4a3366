"""Training a tokenizer with `shardsmith run CONFIG tokenizer -j 2`, start-up included.

byte-bpe       10,000 tokens against gigatoken, rustbpe and tokenizers; then 14 times the corpus against the fastest
library        SentencePiece BPE with 32,000 tokens against the library's trainer: time, memory, and held-out tokens

tokenizers 1.0 has no trainer, so the older version among the peers runs, if SHARDSMITH_PEERS is set.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import corpora
from harness import MB, Bench, Run, call, main, peers_python, report, run, same

BYTE_TOKENS, PIECES = 10_000, 32_000
COPIES = 14
MOST_MEMORY = 1000  # MB
HELD_OUT_ONE_IN = 40  # documents
GPT2 = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


def _ours(corpus: Path, train: str, size: int, out: Path) -> Run:
    config = {
        "input": str(corpus),
        "separator": corpora.SEPARATOR,
        "tokenizer": {"train": train, "vocab_size": size, "special_tokens": [corpora.SEPARATOR]},
        "output": "results",
    }
    (out / "config.yaml").write_text(json.dumps(config))
    return run([Path(sys.executable).with_name("shardsmith"), "run", "config.yaml", "tokenizer", "-j", 2], cwd=out)


def _documents(corpus: Path) -> Iterator[str]:
    rest = ""
    with corpus.open(encoding="utf-8", newline="") as file:
        while block := file.read(1 << 22):
            *whole, rest = (rest + block).split(f"\n{corpora.SEPARATOR}\n")
            yield from whole


def _gigatoken(corpus: Path, size: int) -> dict[str, Any]:
    from gigatoken import train_bpe

    start = time.perf_counter()
    vocab, _ = train_bpe(corpus, size, [corpora.SEPARATOR])
    return {"seconds": time.perf_counter() - start, "tokens": len(vocab)}


def _rustbpe(corpus: Path, size: int) -> dict[str, Any]:
    import rustbpe

    start, tokenizer = time.perf_counter(), rustbpe.Tokenizer()
    tokenizer.train_from_iterator(_documents(corpus), size - 1, pattern=GPT2)  # it has no special tokens
    return {"seconds": time.perf_counter() - start, "tokens": tokenizer.vocab_size + 1}


def _tokenizers(corpus: Path, size: int) -> dict[str, Any]:
    from tokenizers import ByteLevelBPETokenizer  # type: ignore[attr-defined]

    start, tokenizer = time.perf_counter(), ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(_documents(corpus), size, 0, show_progress=False, special_tokens=[corpora.SEPARATOR])
    return {"seconds": time.perf_counter() - start, "tokens": tokenizer.get_vocab_size()}


def _race_bytes(bench: Bench, corpus: Path, peers: dict[str, Any]) -> dict[str, Run]:
    def check(outs: dict[str, Path]) -> None:
        model = json.loads((outs["ours"] / "results/tokenizer/tokenizer.json").read_bytes())
        same("the size of the vocabulary", len(model["model"]["vocab"]), BYTE_TOKENS)

    rivals = {name: lambda _, peer=peer: peer(corpus, BYTE_TOKENS) for name, peer in peers.items()}
    runs = bench.race({"ours": partial(_ours, corpus, "byte-bpe", BYTE_TOKENS), **rivals}, check)
    for name in peers:
        same(f"the size of the vocabulary ({name})", BYTE_TOKENS, runs[name].result["tokens"])
    return runs


def byte_bpe(bench: Bench) -> None:
    peers = {"gigatoken": partial(call, _gigatoken), "rustbpe": partial(call, _rustbpe)}
    if "SHARDSMITH_PEERS" in os.environ:
        peers["tokenizers"] = partial(call, _tokenizers, python=peers_python())
    else:
        print("tokenizers is left out: SHARDSMITH_PEERS is not set")
    corpus = bench.corpus("txt")
    runs = _race_bytes(bench, corpus, peers)
    print(", ".join(f"{name} {its.seconds:.1f} s in {its.peak:.0f} MB" for name, its in runs.items()))
    fastest = min(peers, key=lambda name: runs[name].seconds)
    what = f"byte-bpe on {corpus.stat().st_size / MB:,.0f} MB, against {fastest}"
    report(what, runs["ours"].seconds, runs[fastest].seconds, "s", at_least=1.5)

    corpus = bench.corpus("txt", COPIES)
    runs = _race_bytes(bench, corpus, {fastest: peers[fastest]})
    what = f"byte-bpe on {corpus.stat().st_size / MB:,.0f} MB, against {fastest}"
    report(what, runs["ours"].seconds, runs[fastest].seconds, "s", at_least=1)
    what = f"peak memory of any process ({fastest}: {runs[fastest].peak:,.0f} MB)"
    report(what, runs["ours"].peak, None, "MB", at_most=MOST_MEMORY)


def _library(corpus: Path, size: int, out: Path) -> Run:
    from shardsmith.tokenizers.training.spm.options import DEFAULTS

    options = DEFAULTS | {
        "input": str(corpus),
        "model_prefix": str(out / "peer"),
        "model_type": "bpe",
        "vocab_size": size,
        "user_defined_symbols": corpora.SEPARATOR,
        "max_sentence_length": 30_000,  # longer words make its BPE trainer abort
        "num_threads": 2,
    }
    return call(_train_with_library, options)


def _train_with_library(options: dict[str, Any]) -> None:
    from sentencepiece import SentencePieceTrainer

    SentencePieceTrainer.train(**options)


def library(bench: Bench) -> None:
    from sentencepiece import SentencePieceProcessor

    documents = corpora.texts(bench.corpus("jsonl"))
    held_out = documents[::HELD_OUT_ONE_IN]
    del documents[::HELD_OUT_ONE_IN]
    corpus, size = bench.scratch / "learnt.txt", max(4000, bench.scaled(PIECES))
    corpus.write_bytes("".join(f"{text}\n{corpora.SEPARATOR}\n" for text in documents).encode())
    # We learn from whole documents and the library from lines, so each model is judged on both.
    samples = {"documents": held_out, "lines": [line for text in held_out for line in text.split("\n")]}
    rates: dict[tuple[str, str], float] = {}

    def measure(outs: dict[str, Path]) -> None:
        for name, file in {"ours": "results/tokenizer/tokenizer.model", "peer": "peer.model"}.items():
            model = SentencePieceProcessor(model_file=str(outs[name] / file))
            same(f"the size of the vocabulary ({name})", model.get_piece_size(), size)
            for kind, texts in samples.items():
                rates[name, kind] = sum(map(len, model.encode(texts))) / len("".join(texts).encode())

    runs = bench.race({"ours": partial(_ours, corpus, "bpe", size), "peer": partial(_library, corpus, size)}, measure)
    ours, peer = runs["ours"], runs["peer"]
    what = f"SentencePiece BPE on {corpus.stat().st_size / MB:,.0f} MB, against the library on the text"
    report(what, ours.seconds, peer.seconds, "s", at_least=3)
    report("peak memory of any process", ours.peak, peer.peak, "MB", at_least=3)
    for kind in samples:
        report(f"held-out {kind}", rates["ours", kind], rates["peer", kind], "tokens per byte", at_least=0.99)


if __name__ == "__main__":
    main(__doc__, [byte_bpe, library])
