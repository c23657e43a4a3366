"""Commands that are easily typed, and must neither cost a data set nor spoil one without a word."""

import json
import shutil

import pytest

import runs
import shardsmith
from shardsmith.pipeline import config_warnings
from shardsmith.pipeline.config import validate
from shardsmith.pipeline.planning import Plan


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        runs.write(tmp_path / f"data/{name}.jsonl", runs.jsonl(runs.texts(3, name)))
    return tmp_path


def plan_of(**config):
    return Plan(validate({"input": "data", "tokenizer": "none", "formats": ["parquet"], **config}))


def test_a_forgotten_config_does_not_let_the_example_replace_the_data_set(folder):
    runs.run(folder, {"input": "data", "tokenizer": "none", "formats": ["parquet"]})
    before = runs.digests(folder / "results")
    assert "Name your config" in runs.command(folder, runs.SHARDSMITH, ok=False).last_line
    assert runs.digests(folder / "results") == before

    shutil.copytree("results", "without-cache", ignore=shutil.ignore_patterns(".shardsmith"))
    shutil.copytree("results/.shardsmith", "unfinished/.shardsmith")
    for output in "without-cache", "unfinished":
        with pytest.raises(shardsmith.ShardsmithError, match="your own data"):
            config_warnings.refuse_example_over_data(plan_of(input="stdlib://this.py", output=output))


def test_a_run_does_not_replace_what_a_writer_made(folder):
    with shardsmith.Writer("results", split="test") as writer:
        writer.write({"label": [1, 2]})
    with pytest.raises(shardsmith.ShardsmithError, match="a Writer made"):
        plan_of()
    (folder / "results/manifest.json").unlink()
    with pytest.raises(shardsmith.ShardsmithError, match="a Writer made"):
        plan_of()


@pytest.mark.parametrize("output", ["file", "file/below", "dangling"])
def test_an_output_that_cannot_be_a_folder_is_refused(folder, output):
    (folder / "file").touch()
    (folder / "dangling").symlink_to("nowhere")
    with pytest.raises(shardsmith.ShardsmithError, match="is not a folder"):
        plan_of(output=output)


def test_a_config_among_the_data_is_refused(folder, model):
    runs.write(folder / "mine.yaml", json.dumps({"input": ".", "tokenizer": str(model)}).encode())
    said = runs.command(folder, [*runs.SHARDSMITH, "mine.yaml", "-n"], ok=False).last_line
    assert "mine.yaml: is this run's config, and would be read as data" in said
    config_warnings.refuse_config_as_data(plan_of(input="mine.yaml", tokenizer=model), [folder / "mine.yaml"])


HELD_OUT = {"path": "data/b.jsonl", "split": "validation"}


@pytest.mark.parametrize(
    ("second", "split"),
    [(HELD_OUT, "validation"), (HELD_OUT | {"where": "text != ''"}, "validation"), ("data/b*", "train")],
)
def test_a_file_that_two_sources_read_is_refused(folder, second, split):
    said = rf"b.jsonl is read twice: by the source data for train, and by the source \S+ for {split}. Narrow `input`"
    with pytest.raises(shardsmith.ShardsmithError, match=said):
        plan_of(input=["data", second])
    plan_of(input=["data", second], dedup=True)


@pytest.mark.parametrize(
    ("sources", "is_twice"),
    [
        (["data/a.jsonl", HELD_OUT], False),
        (["data", {"path": "data", "text": "title"}], False),
        ([{"path": "data", "where": "text < '1'"}, HELD_OUT | {"where": "text >= '1'"}], False),
        (["data", "data"], True),
        (["data", {"path": "data/b.jsonl", "name": "again"}], True),
        ([HELD_OUT | {"split": "train"}, HELD_OUT], True),
    ],
)
def test_sources_may_share_a_file_where_that_is_plainly_meant(folder, model, sources, is_twice):
    plan = plan_of(input=sources, tokenizer=model)
    assert ["read twice" in said for said in config_warnings.warnings(plan)] == [True] * is_twice


@pytest.mark.parametrize("tokenizer", ["data/tokenizer.model", "data"])
def test_the_tokenizer_among_the_data_is_not_read(folder, model, tokenizer):
    before = [file.name for file in plan_of(input="data", tokenizer=model).input.sets[0].files]
    shutil.copy(model, folder / "data/tokenizer.model")
    assert [file.name for file in plan_of(input="data", tokenizer=tokenizer).input.sets[0].files] == before


def test_data_in_place_of_a_config_leads_to_init(folder):
    assert "`shardsmith init`" in runs.command(folder, [*runs.SHARDSMITH, "data", "-n"], ok=False).last_line


def test_init_names_a_command_that_works_whatever_the_suffix(folder):
    said = runs.command(folder, [runs.SHARDSMITH[0], "init", "-o", "mine.conf"]).last_line
    assert "Reads data for train" in runs.command(folder, [*runs.SHARDSMITH, *said.split("`")[1].split()[2:]]).text
