"""The calls of the pretraining loaders name files that are there, and spare those that a loader would delete."""

import subprocess

from pretraining_cases import BPE, call_in

import runs
from shardsmith import trainers


def test_calls(tmp_path):
    for split, count in {"train": 50, "validation": 5}.items():
        runs.write(tmp_path / f"data/{split}.jsonl", runs.jsonl(runs.texts(count, seed=count)))
    formats = {"formats": ["nanogpt", "llmc", "megatron", "mds", "litdata"], "megatron": {"merge": True}}
    formats |= {"mds": {"compression": "zstd"}, "litdata": {"compression": "zstd"}}
    printed = runs.run(tmp_path, {"input": "data", "tokenizer": BPE, **formats}).text

    def words(title):
        command = f"printf '%s\\n' {call_in(printed, title)}"
        return subprocess.check_output(command, shell=True, cwd=tmp_path, text=True).splitlines()

    results = (tmp_path / "results").resolve()
    (train,), (validation,) = (results.glob(f"{split}/megatron/*.idx") for split in ("train", "validation"))
    assert words("Megatron") == ["--train-data-path", str(train)[:-4], "--valid-data-path", str(validation)[:-4]]
    assert words("nanoGPT")[-1] == f"--dataset={results}/nanogpt"
    assert words("llm.c")[1:] == ["-i", "results/train/llmc/*.bin", "-j", "results/validation/llmc/*.bin"]
    assert 'remote="results/train/mds", local="/tmp/mds-' in call_in(printed, "Mosaic")
    assert '"local:" + os.path.abspath("results/train/litdata")' in call_in(printed, "LitGPT")

    manifest = runs.manifest(results)
    assert trainers.calls(trainers.Output("s3://bucket/results", manifest)).keys() == {"Mosaic", "LitGPT"}
    del manifest["splits"]["validation"]
    assert trainers.calls(trainers.Output("results", manifest)).keys() == {"Megatron", "Mosaic", "LitGPT"}
