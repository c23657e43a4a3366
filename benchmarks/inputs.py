"""Inputs that are hard on a workflow, tokenized with the BPE model to npz at `-j 2` and the default shard size.

many-files  an unchanged rerun over 100,000 small files
archive     2 GB of JSON Lines in one .jsonl.gz, against the same data uncompressed plus one pass of ISA-L's gzip reader
"""

import hashlib
import shutil
import time
from itertools import cycle, islice
from pathlib import Path

from isal import igzip

import corpora
from harness import MB, Bench, call, main, report, same, workflow

FILES, FILES_PER_FOLDER = 100_000, 1000
FILE_SIZE = 1500  # characters at most
COPIES = 13


def _times(results: Path) -> dict[Path, int]:
    files = [results / "manifest.json", *(results / "train").rglob("*")]
    return {path: path.stat().st_mtime_ns for path in files}


def many_files(bench: Bench) -> None:
    count, data, folder = bench.scaled(FILES), bench.scratch / "data", bench.scratch / "run"
    for number, text in enumerate(islice(cycle(corpora.texts(bench.corpus("jsonl"))), count)):
        path = data / f"{number // FILES_PER_FOLDER:03}" / f"{number:06}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text[:FILE_SIZE], encoding="utf-8")
    config = {"input": data, "tokenizer": bench.model("bpe")}
    first = workflow(config, folder)
    before = _times(folder / "results")
    rerun = bench.race({"rerun": lambda _: workflow(config, folder)})["rerun"]
    same("the times of the data set's files", _times(folder / "results"), before)
    what = f"unchanged rerun over {count:,} files (first run: {first.seconds:.1f} s)"
    report(what, rerun.seconds, None, "s", at_most=15)


def _one_pass(archive: Path) -> dict[str, float]:
    """The library of the `igzip` program. Nothing is written, and the start of Python is not counted."""
    start = time.perf_counter()
    with igzip.open(archive) as file:
        while file.read(1 << 20):
            pass
    return {"seconds": time.perf_counter() - start}


def _shards(out: Path) -> list[str]:
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted((out / "results/train/npz").iterdir())]


def archive(bench: Bench) -> None:
    plain, packed, model = bench.corpus("jsonl", COPIES), bench.scratch / "corpus.jsonl.gz", bench.model("bpe")
    with plain.open("rb") as source, igzip.open(packed, "wb", compresslevel=3) as target:
        shutil.copyfileobj(source, target, 1 << 20)
    runs = bench.race(
        {
            "packed": lambda out: workflow({"input": packed, "tokenizer": model}, out),
            "plain": lambda out: workflow({"input": plain, "tokenizer": model}, out),
            "pass": lambda _: call(_one_pass, packed),
        },
        lambda outs: same("the shards", _shards(outs["packed"]), _shards(outs["plain"])),
    )
    plain_run, one_pass = runs["plain"].seconds, runs["pass"].seconds
    what = (
        f"{plain.stat().st_size / MB:,.0f} MB of JSON Lines in one .jsonl.gz, "
        f"against uncompressed ({plain_run:.1f} s) plus one igzip pass ({one_pass:.1f} s)"
    )
    report(what, runs["packed"].seconds, plain_run + one_pass, "s", at_least=1 / 1.3)


if __name__ == "__main__":
    main(__doc__, [many_files, archive])
