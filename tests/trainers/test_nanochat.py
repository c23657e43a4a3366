"""The layout that nanochat's loader accepted."""

import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pretraining_cases import call_in, init_and_run

import runs
import shardsmith
from shardsmith import ShardsmithError, Writer
from shardsmith.dataset import checks
from shardsmith.storage.locations import at


def texts_of(paths, rank, ranks):
    """Ranks take the row groups of each file in turn."""
    groups = [(file, n) for file in map(pq.ParquetFile, paths) for n in range(rank, file.num_row_groups, ranks)]
    return [text for file, number in groups for text in file.read_row_group(number)["text"].to_pylist()]


def test_the_last_file_is_the_validation_split_and_every_rank_gets_some(tmp_path):
    texts = runs.texts(600)
    runs.write(tmp_path / "data/test.jsonl", b'{"id": 0, "content": "This is neither trained nor validated on."}\n')
    records = [{"id": number, "content": text} for number, text in enumerate([*texts, None, " "])]
    printed = init_and_run(tmp_path, "nanochat", records, shard_size="20KB")
    *preparation, _ = call_in(printed, "nanochat").splitlines()
    subprocess.run("\n".join(preparation), shell=True, cwd=tmp_path, check=True)

    paths, seen = sorted((tmp_path / "nanochat-run/base_data_climbmix").glob("*.parquet")), []
    for split, own in {"train": paths[:-1], "validation": paths[-1:]}.items():
        shares = [texts_of(own, rank, 8) for rank in range(8)]
        found = sorted(text for share in shares for text in share)
        assert all(shares) and found == sorted(
            record["text"] for record in shardsmith.open(tmp_path / "results", split)
        )
        seen += found
    assert sorted(seen) == sorted(texts)
    assert len(shardsmith.open(tmp_path / "results", "test")) == 1 and not checks.check(at(tmp_path / "results")).faults


def test_without_validation_there_is_a_warning_and_no_call(tmp_path):
    printed = init_and_run(tmp_path, "nanochat", [{"text": text} for text in runs.texts(20)], validation=0)
    assert "validation has 0 documents" in " ".join(printed.split()) and not call_in(printed, "nanochat")


def test_row_groups_grow_to_1024_documents_wherever_the_blocks_end(tmp_path):
    table = pa.table({"text": list(map(str, range(70_000)))})
    with Writer(tmp_path, "nanochat") as writer:
        for block in table.to_batches(777):
            writer.write(block)
    file = pq.ParquetFile(tmp_path / "nanochat/train.parquet")
    sizes = [file.metadata.row_group(number).num_rows for number in range(file.num_row_groups)]
    assert sizes[:-1] == [2**power for power in range(10) for _ in range(64)] + [1024] * 4
    assert file.read()["text"].to_pylist() == table["text"].to_pylist()


def test_ids_are_refused(tmp_path):
    with pytest.raises(ShardsmithError, match="`tokenizer: none`"), Writer(tmp_path, "nanochat") as writer:
        writer.write({"tokens": [[1, 2]]})
