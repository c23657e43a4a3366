"""Inputs that grow in one direction, each at its size and at ten times that, under a cap on each process's memory.

columns  100 rows of CSV with 2,000 and 20,000 columns, and of Parquet with 500 and 5,000, to Parquet
dense    0.2 and 2 GB of JSON Lines in one small .zst that declares no size, to GPT-2's ids
word     one line of 4 and 40 MB of random ACGT, which is one word for GPT-2
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import corpora
import shardsmith
from harness import MB, Bench, Run, main, report, same, workflow

CAP = 1500 * MB
ROWS = 100
LINE = b'{"text": "%s"}\n' % (b"The ferry leaves at nine and returns by dusk. " * 200)


def _tenfold(
    bench: Bench, what: str, paths: list[Path], config: dict[str, Any], check: Callable[[dict[str, Path]], object]
) -> list[Run]:
    rivals = {path.name: partial(workflow, {"input": path, **config}, cap=CAP) for path in paths}
    small, large = bench.race(rivals, check).values()
    report(f"{what}, against a tenth", large.seconds, small.seconds, "s", at_most=10)
    report(f"peak memory of any process (a tenth: {small.peak:,.0f} MB)", large.peak, None, "MB", at_most=600)
    return [small, large]


def columns(bench: Bench) -> None:
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    def check(outs: dict[str, Path]) -> None:
        for name, out in outs.items():
            last = list(shardsmith.open(out / "results")[ROWS - 1].values())
            same("the last row", last, list(range(ROWS - 1, ROWS - 1 + int(Path(name).stem))))

    for kind, most, write in ("CSV", 20_000, pyarrow.csv.write_csv), ("Parquet", 5000, pyarrow.parquet.write_table):
        paths = [bench.scratch / f"{bench.scaled(count)}.{kind.lower()}" for count in (most // 10, most)]
        for path in paths:
            write(pa.table({f"column {n}": np.arange(n, n + ROWS) for n in range(int(path.stem))}), path)
        config = {"tokenizer": "none", "formats": ["parquet"]}
        _tenfold(bench, f"{int(paths[1].stem):,} columns of {kind}", paths, config, check)


def dense(bench: Bench) -> None:
    import zstandard

    paths = [bench.scratch / f"{bench.scaled(size * MB / len(LINE))}.jsonl.zst" for size in (200, 2000)]
    for path in paths:
        with zstandard.open(path, "wb") as file:
            for _ in range(int(path.name.split(".")[0])):
                file.write(LINE)

    def check(outs: dict[str, Path]) -> None:
        for name, out in outs.items():
            count = int(name.split(".")[0])
            found = len(shardsmith.open(out / "results")), len(os.listdir(out / "results/train/npz"))
            same("the records and shards", found, (count, -(-count * len(LINE) // (128 * MB))))

    what = f"{bench.scaled(2000):,} MB of JSON Lines in a .zst of {paths[1].stat().st_size / 1000:,.0f} kB"
    _tenfold(bench, what, paths, {"tokenizer": corpora.gpt2()}, check)


def word(bench: Bench) -> None:
    from shardsmith.core.ragged import Ragged
    from shardsmith.tokenizers.huggingface import HuggingFace

    paths = [bench.scratch / f"{bench.scaled(size * MB)}.txt" for size in (4, 40)]
    for path in paths:
        np.frombuffer(b"ACGT", np.uint8)[np.random.default_rng(0).integers(0, 4, int(path.stem))].tofile(path)

    def check(outs: dict[str, Path]) -> None:
        expected = HuggingFace(corpora.gpt2()).encode(Ragged.from_strings([paths[0].read_text()])).values
        ours = shardsmith.open(outs[paths[0].name] / "results")[0]["tokens"][:-1]
        same("the ids of the smaller word", np.array_equal(ours, expected), True)

    small, large = _tenfold(bench, f"one word of {bench.scaled(40)} MB", paths, {"tokenizer": corpora.gpt2()}, check)
    added = (int(paths[1].stem) - int(paths[0].stem)) / MB
    report("memory for each further byte of the word", (large.peak - small.peak) / added, None, "bytes")


if __name__ == "__main__":
    main(__doc__, [columns, dense, word])
