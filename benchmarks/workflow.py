"""The whole workflow, from text to npz with the BPE model, at `-j 2` and the default shard size.

speed          the corpus ten times over, against split, spm_encode and a packing script
memory         the largest job, on the corpus and on ten times as much
rerun          what an unchanged rerun does
fork-server    a whole run with the fork server and without it, on the corpus and on ten times as much
shuffle-dedup  both together against the plain run, on ten times the corpus with each document made distinct
"""

import hashlib
import json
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
from harness import MB, PEERS, Bench, Run, main, report, run, same, workflow

COPIES = 10
MOST_MEMORY = 600  # MB
ONE_COPY_IN = 20  # documents, in the input for dedup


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
    report(what, runs["ours"].seconds, runs["peer"].seconds, "s", at_least=30, smaller_is_better=True)


def _largest_job(measured: Run) -> float:
    if not measured.watched:
        raise RuntimeError("No job of the run was seen.")
    return max(measured.watched.values())


def memory(bench: Bench) -> None:
    small, large = bench.corpus("txt"), bench.corpus("txt", COPIES)
    runs = bench.race(
        {
            "small": lambda out: workflow(_config(bench, small), out, watch=True),
            "large": lambda out: workflow(_config(bench, large), out, watch=True),
        }
    )
    for name, corpus in ("small", small), ("large", large):
        what = f"peak memory of any process, {corpus.stat().st_size / MB:,.0f} MB of input"
        report(what, runs[name].peak, None, "MB", at_most=MOST_MEMORY)
    what = "peak memory of the largest job (sampled), ten times the input against once"
    report(what, _largest_job(runs["large"]), _largest_job(runs["small"]), "MB", at_most=1.1)


def _times(results: Path) -> set[tuple[str, int]]:
    files = [results / "manifest.json", results / "index.parquet", *(results / "train").rglob("*")]
    return {(str(path), path.stat().st_mtime_ns) for path in files}


def rerun(bench: Bench) -> None:
    config, results = _config(bench, bench.corpus("txt")), bench.scratch / "run/results"
    first = workflow(config, results.parent, watch=True)
    _largest_job(first)
    before = _times(results)
    second = workflow(config, results.parent, watch=True)
    same("the times of the data set's files", _times(results), before)
    report(f"unchanged rerun ({second.seconds:.1f} s)", len(second.watched), None, "jobs", at_most=0)


# This is `shardsmith run` without the line that starts the server, so each job loads all that it needs itself.
_WITHOUT_FORK_SERVER = "import sys; from shardsmith.cli.running import run; sys.exit(not run(sys.argv[1:]))"


def _without_fork_server(config: dict[str, Any], folder: Path) -> Run:
    (folder / "config.yaml").write_text(json.dumps({**config, "output": "results"}, default=str))
    return run([sys.executable, "-P", "-c", _WITHOUT_FORK_SERVER, "config.yaml", "-j", 2], cwd=folder)


def fork_server(bench: Bench) -> None:
    for copies, more in (1, {}), (COPIES, {}), (1, {"dedup": True, "shuffle": True, "validation": 0.01}):
        corpus = bench.corpus("txt", copies)
        config = _config(bench, corpus) | more
        runs = bench.race(
            {"with": partial(workflow, config), "without": partial(_without_fork_server, config)},
            lambda outs: same("the documents", _digests(outs["with"]), _digests(outs["without"])),
        )
        steps = " with dedup, validation and shuffle" * bool(more)
        what = f"{corpus.stat().st_size / MB:,.0f} MB of text to npz{steps}, against no fork server"
        report(what, runs["with"].seconds, runs["without"].seconds, "s", at_least=1.1, smaller_is_better=True)


def _write_mostly_distinct(texts: list[str], path: Path) -> list[bool]:
    """Each round numbers its documents, but for a few that repeat the first round's. Returns which are copies."""
    is_copy = []
    with path.open("w", encoding="utf-8") as file:
        for turn in range(COPIES):
            for number, text in enumerate(texts):
                is_copy.append(turn > 0 and number % ONE_COPY_IN == turn)
                file.write(f"{0 if is_copy[-1] else turn} {text}\n{corpora.SEPARATOR}\n")
    return is_copy


def _digests(out: Path) -> list[bytes]:
    return [hashlib.sha256(record["tokens"]).digest() for record in shardsmith.open(out / "results")]


def _same_but_for_copies_and_order(is_copy: list[bool], outs: dict[str, Path]) -> None:
    kept = [digest for digest, copy in zip(_digests(outs["plain"]), is_copy, strict=True) if not copy]
    shuffled = _digests(outs["both"])
    same("the documents", sorted(shuffled), sorted(kept))
    if shuffled == kept:
        raise RuntimeError("The documents were not shuffled.")


def shuffle_dedup(bench: Bench) -> None:
    corpus = bench.scratch / "distinct.txt"
    is_copy = _write_mostly_distinct(corpora.texts(bench.corpus("jsonl")), corpus)
    print(f"{corpus.stat().st_size / MB:,.0f} MB in {len(is_copy):,} documents, of which {sum(is_copy):,} are copies")
    config = _config(bench, corpus)
    runs = bench.race(
        {
            "both": lambda out: workflow({**config, "shuffle": True, "dedup": True}, out),
            "plain": lambda out: workflow(config, out),
        },
        lambda outs: _same_but_for_copies_and_order(is_copy, outs),
    )
    report("shuffle and dedup, against the plain run", runs["both"].seconds, runs["plain"].seconds, "s", at_most=2)
    what = f"shuffle and dedup, peak memory of any process (plain run: {runs['plain'].peak:.0f} MB)"
    report(what, runs["both"].peak, None, "MB", at_most=MOST_MEMORY)


if __name__ == "__main__":
    main(__doc__, [speed, memory, rerun, fork_server, shuffle_dedup])
