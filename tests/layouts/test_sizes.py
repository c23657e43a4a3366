"""Inputs that are larger than they look, and a job that cannot hold one."""

import csv
import gzip
import os
import random
import resource

import pytest
import zstandard
from layout_cases import put
from stage_runs import build, records, totals

import runs

LINE = b'{"text": "%s"}\n' % (b"the ferry leaves at nine " * 400)
DENSE = {
    "a.jsonl.zst": lambda: zstandard.ZstdCompressor(write_content_size=False).compress(LINE * 2000),
    "frames.jsonl.zst": lambda: zstandard.compress(LINE * 10) * 200,
    "members.jsonl.gz": lambda: gzip.compress(LINE * 10) * 200,
}


@pytest.mark.parametrize("name", DENSE)
def test_a_dense_file_is_cut_by_its_real_size(name):
    put({name: DENSE[name]()})
    build(tokenizer="none", shard_size="4MB")
    assert (totals()[0], len(os.listdir("results/train/parquet"))) == (2000, 6)


def test_many_small_dense_files_are_bundled_by_their_real_sizes_and_the_forecast_says_that_it_guesses(tmp_path):
    put({f"{n:02}.jsonl.zst": zstandard.compress(LINE * 200) for n in range(40)})
    done = runs.run(tmp_path, {"input": "data", "tokenizer": "none", "formats": ["parquet"], "shard_size": "9MB"}, "-n")
    assert "(about 80.1 MB unpacked, a guess)" in done.text and "Writes 12 parquet shards" in done.text


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (700 << 20, 700 << 20))


def test_running_out_of_memory_names_the_file_and_a_cure(tmp_path, model):
    word = random.Random(0).randbytes(1 << 20).hex().encode() * 60
    put({"genome.txt": word + b"\n"})

    done = runs.run(tmp_path, {"input": "data", "tokenizer": model}, "-j", "1", ok=False, preexec_fn=cap)
    assert "data/genome.txt: the job ran out of memory on this file" in done.text and "break up" in done.text
    put({"genome.txt": b"\n".join(word[start : start + 10_000] for start in range(0, len(word) // 10, 10_000))})
    runs.run(tmp_path, None, "-j", "1", preexec_fn=cap)


def test_a_user_id_without_a_name(tmp_path):
    """Only root could become such a user, so the look-up is made to fail as it does for one."""
    put({"sitecustomize.py": "import pwd\npwd.getpwuid = {}.__getitem__\n"}, "site")
    put({"a.txt": "text"})
    environment = {
        name: value for name, value in os.environ.items() if name not in ("USER", "LOGNAME", "LNAME", "USERNAME")
    }
    config = {"input": "data", "tokenizer": "none", "formats": ["parquet"]}
    runs.run(tmp_path, config, env=environment | {"PYTHONPATH": str(tmp_path / "site")})
    assert totals()[0] == 1


def test_a_wide_table_keeps_its_cells_under_a_cap_on_memory(tmp_path):
    row = {f"c{n}": ['a,"b"\n', "x\0y", "", "é" * 400][n % 4] for n in range(2000)}
    with open("a.csv", "w", newline="") as file:
        csv.writer(file).writerows([row, *[row.values()] * 10])
    config = {"input": "a.csv", "tokenizer": "none", "formats": ["parquet"]}
    runs.run(tmp_path, config, preexec_fn=cap, env=os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system"})
    assert records() == [row] * 10
