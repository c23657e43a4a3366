"""What modded-nanogpt asks of llm.c's files."""

import json

import numpy as np
import pyarrow as pa
import pytest
import yaml

import runs
from shardsmith import Writer, trainers
from shardsmith.cli.survey.proposal import propose
from shardsmith.core.sizes import parse_size
from shardsmith.trainers import modded_nanogpt
from shardsmith.trainers.base import Corpus

NEEDED = 10_485_760


@pytest.mark.parametrize("size", [260e6, 1e9, 12e9, 1e12])
def test_a_large_corpus_gets_enough_validation_and_several_shards(size):
    keys = modded_nanogpt.fitted(Corpus(size, size, "text"))
    assert keys["validation"] * size / 5 > NEEDED + 1 and keys["validation"] < 0.25
    assert 2 * parse_size(keys["shard_size"]) < size * (1 - keys["validation"])


def test_init_holds_out_by_the_text_and_not_by_the_other_fields(tmp_path, monkeypatch):
    texts = runs.texts(4000)
    lines = "".join(json.dumps({"text": text, "scores": [1] * 300}) + "\n" for text in texts)
    runs.write(tmp_path / "data/a.jsonl", lines.encode())
    monkeypatch.chdir(tmp_path)

    def share():
        return yaml.safe_load(propose("data", tmp_path / "config.yaml", "llmc"))["validation"]

    assert share() == 0.005
    monkeypatch.setattr(modded_nanogpt, "_HELD_OUT_BYTES", len("".join(texts).encode()) // 10)
    assert share() == pytest.approx(0.1, rel=0.1)


def output_of(folder, train, validation, length=1000):
    """Each number is the tokens of a shard, which has one record."""
    for split, sizes in {"train": train, "validation": validation}.items():
        with Writer(folder, "llmc", split=split, shard_size=1000) as writer:
            ids = np.zeros(sum(sizes), "uint16")
            writer.write(pa.table({"tokens": pa.LargeListArray.from_arrays(np.cumsum([0, *sizes]), ids)}))
    manifest = runs.manifest(folder)
    manifest["config"] = {"columns": None, "shuffle": True, "sequence_length": None}
    manifest["tokenizer"] = {"vocab_size": 50_257, "added": {"bos": 50_256, "eos": None}}
    manifest["splits"]["train"]["documents"] = sum(train) // length
    return trainers.Output(str(folder), manifest)


@pytest.mark.parametrize(
    ("train", "validation", "lack"),
    [
        ([600_000] * 2, [NEEDED + 2], None),
        ([600_000] * 2, [NEEDED + 1], "gets 8,388,608"),
        ([600_000] * 2, [5_500_000] * 2, "gets 8,388,608"),
        ([600_000], [NEEDED + 2], "two train shards"),
    ],
)
def test_the_run_gives_the_call_or_says_what_is_lacking(train, validation, lack, tmp_path):
    output = output_of(tmp_path, train, validation)
    calls, said = trainers.calls(output), " ".join(trainers.warnings(output, output.index))
    assert "llm.c" in calls and ("modded-nanogpt" in calls) == (lack is None)
    assert lack in said if lack else not said
    lines = calls.get("modded-nanogpt", "").replace(output.place, "results").splitlines()
    assert set(lines) <= set((runs.ROOT / "docs/trainers.md").read_text().splitlines())


def test_short_documents_get_a_warning(tmp_path):
    output = output_of(tmp_path, [600_000] * 2, [NEEDED + 2], length=100)
    assert "these average 100" in " ".join(trainers.warnings(output, output.index))
