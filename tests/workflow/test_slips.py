"""Commands that are easily typed, and must neither cost a data set nor spoil one without a word."""

import shutil

import pytest

import runs
import shardsmith
from shardsmith.pipeline.config import validate
from shardsmith.pipeline.plan import slips
from shardsmith.pipeline.plan.run import Plan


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
            slips.refuse_example_over_data(plan_of(input="stdlib://this.py", output=output))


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


def test_files_that_are_read_twice_and_a_config_among_the_data_are_named(folder, model):
    held_out = {"path": str(folder / "data/b.jsonl"), "split": "validation"}
    said = runs.run(folder, {"input": [".", held_out], "tokenizer": model}, "-n").text
    assert "b.jsonl is read twice: by the source input for train, and by the source b for validation" in said
    assert "mine.yaml is itself read as data" in said

    for apart in ["data/a.jsonl", held_out], ["data", {"path": "data", "text": "title"}]:
        plan = plan_of(input=apart, tokenizer=model)
        assert not list(slips.doubts(plan.config, plan.sets, ["mine.yaml"]))


@pytest.mark.parametrize("tokenizer", ["data/tokenizer.model", "data"])
def test_the_tokenizer_among_the_data_is_not_read(folder, model, tokenizer):
    before = [file.name for file in plan_of(input="data", tokenizer=model).sets[0].files]
    shutil.copy(model, folder / "data/tokenizer.model")
    assert [file.name for file in plan_of(input="data", tokenizer=tokenizer).sets[0].files] == before


def test_a_label_that_stands_for_two_classes_is_named(folder):
    for name in "train/cat", "train/dog", "val/dog", "test/cat":
        runs.write(folder / f"pictures/{name}/1.ppm", b"P6 1 1 255 abc")

    def doubts(*names, **config):
        plan = plan_of(input=[f"pictures/{name}" for name in names], **config)
        return list(slips.doubts(plan.config, plan.sets, []))

    one_class, two_meanings = doubts("train", "val")
    assert "source val has the label 0, since the only class folder is dog" in one_class
    assert "label 0 is cat in the source train, but dog in the source val" in two_meanings
    assert doubts("train", "test") == [one_class.replace("val", "test").replace("dog", "cat")]
    assert doubts("") == doubts("train", "val", columns=["image"]) == []


def test_data_in_place_of_a_config_leads_to_init(folder):
    assert "`shardsmith init`" in runs.command(folder, [*runs.SHARDSMITH, "data", "-n"], ok=False).last_line


def test_init_names_a_command_that_works_whatever_the_suffix(folder):
    said = runs.command(folder, [runs.SHARDSMITH[0], "init", "-o", "mine.conf"]).last_line
    assert "Reads data for train" in runs.command(folder, [*runs.SHARDSMITH, *said.split("`")[1].split()[2:]]).text
