"""Which split each file goes to: by a card as in `datasets`, by an evident name, or not without the user's word."""

import json
import os
from pathlib import Path

import pytest
from layout_cases import column, proposed, put, tar, warnings, zipped
from stage_runs import build, refusal, totals

import runs
import shardsmith
from shardsmith.pipeline.config import validate
from shardsmith.pipeline.planning import Plan

PEER = Path(os.environ.get("SHARDSMITH_PEERS") or runs.ROOT / ".venv-peers").absolute() / "bin/python"
ONLY = "-00000-of-00001.jsonl"


def named(*names):
    """Files that each hold their own name as a text."""
    return {name: runs.jsonl([f"The text of {name}"]) if "json" in name else f"The text of {name}" for name in names}


def planned(input="data", root="data", **config):
    """By split, the paths below `root` that a run would read."""
    found = {}
    for own in Plan(validate({"tokenizer": "none", "formats": ["parquet"], **config, "input": input})).input.sets:
        found.setdefault(own.split, []).extend(os.path.relpath(file.path, root) for file in own.files)
    return {split: sorted(names) for split, names in found.items()}


def card(*configs, **data_files):
    listed = [{"split": split, "path": path} for split, path in data_files.items()]
    return f"---\nconfigs: {json.dumps(configs or [{'config_name': 'default', 'data_files': listed}])}\n---\n# Card\n"


def default(data_files, **more):
    return {"config_name": "default", "data_files": data_files, **more}


# Each has its card, the files of each split, and those that are not read.
REPOSITORIES = {
    "own-split": (card(train="d/a*", holdout="d/b*"), {"train": ["d/a.jsonl"], "holdout": ["d/b.jsonl"]}, []),
    "against-names": (
        card(train="test.jsonl", train_gen="train.jsonl", eval=["dev/*"]),
        {"train": ["test.jsonl"], "train_gen": ["train.jsonl"], "eval": ["dev/a.jsonl"]},
        ["dev/deeper/a.jsonl"],
    ),
    "dev-and-validation": (
        card(dev="a.jsonl", validation="b.jsonl"),
        {"dev": ["a.jsonl"], "validation": ["b.jsonl"]},
        [],
    ),
    "unlisted": (card(train="data/train-*"), {"train": ["data/train-0.jsonl"]}, ["raw/all.jsonl"]),
    "pattern": (
        card(default("**/en.jsonl"), {"config_name": "other", "data_files": "**/golden.jsonl"}),
        {"train": ["d/e/en.jsonl", "d/en.jsonl", "en.jsonl"]},
        ["d/golden.jsonl"],
    ),
    "stars": (card(train="a/**/[xy]*.jsonl"), {"train": ["a/b/x1.jsonl", "a/y.jsonl"]}, ["a/x/z.jsonl", "x.jsonl"]),
    "data-dir": (card(default("*.jsonl", data_dir="en")), {"train": ["en/a.jsonl"]}, ["a.jsonl", "en/b/a.jsonl"]),
    "shards": (None, {split: [f"data/{split}{ONLY}"] for split in ("train", "holdout", "train_gen", "extra")}, []),
    "shards-without-train": (None, {split: [f"data/{split}{ONLY}"] for split in ("train_sft", "test_sft")}, []),
    "shards-of-topics": (None, {"train": [f"books{ONLY}", f"wiki{ONLY}"]}, []),
}


def repository(name):
    text, splits, others = REPOSITORIES[name]
    return named(*others, *(file for own in splits.values() for file in own)) | ({"README.md": text} if text else {})


@pytest.mark.parametrize("name", REPOSITORIES)
def test_a_repository_has_its_own_splits_in_a_folder_and_in_an_archive(name):
    files, expected = repository(name), REPOSITORIES[name][1]
    put(files)
    put({"a.zip": zipped(files), "b/b.tgz": tar(files, "gz")}, "packed")
    assert planned() == planned("packed/a.zip", "packed/a.zip") == planned("packed/b", "packed/b/b.tgz") == expected
    if "README.md" in files:
        put({"c.tar": tar({f"main/{path}": content for path, content in files.items()})}, "packed")
        assert planned("packed/c.tar", "packed/c.tar/main") == expected


def test_those_are_the_splits_of_the_datasets_library(tmp_path):
    runs.require(PEER.exists(), "The peers' environment")
    for name in REPOSITORIES:
        put(repository(name), f"repositories/{name}")
    script = """
import datasets, json, os
found = {}
for name in os.listdir("repositories"):
    files = datasets.load_dataset_builder(root := os.path.abspath(f"repositories/{name}")).config.data_files
    found[name] = {str(split): sorted(os.path.relpath(path, root) for path in own) for split, own in files.items()}
print(json.dumps(found))
"""
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    found = json.loads(runs.command(Path(), [PEER, "-c", script], env=offline).last_line)
    assert found == {name: splits for name, (_, splits, _) in REPOSITORIES.items()}


@pytest.mark.parametrize("name", ["against-names", "unlisted", "shards", "shards-without-train"])
def test_init_keeps_those_splits_also_where_it_needs_a_glob(name, model):
    put(repository(name) | {"tokenizer.model": Path(model).read_bytes()})
    assert planned(proposed()["input"]) == REPOSITORIES[name][1]
    os.chdir("data")  # The config then lies among the data.
    assert planned(proposed(".")["input"], ".") == REPOSITORIES[name][1]


def test_a_split_of_any_name_is_written():
    put({"README.md": card(**{"train": "a.zip", "other.500": "test.zip"}), "more.jsonl": "{}"})
    put({"a.zip": zipped({"test/1.txt": "a"}), "test.zip": zipped({"train.txt": "b"})})
    assert column() == {"train": ["a"], "other_500": ["b"]}
    assert warnings() == "The card of data does not list these files, so they are not read: more.jsonl."


@pytest.mark.parametrize(
    "expected",
    [
        {"train": [f"train{ONLY}"], "unsupervised": [f"unsupervised{ONLY}"], "validation": [f"dev{ONLY}"]},
        {"holdout": [f"holdout{ONLY}"]},
        {"train": [f"data/part{ONLY}"]},
        {"train": [f"train/extra{ONLY}", f"train/train{ONLY}"]},
    ],
)
def test_shards_outside_a_repository(expected):
    put(named(*(name for names in expected.values() for name in names)))
    assert planned() == expected


def test_a_saved_data_set_has_a_folder_for_each_split():
    put(named(f"train/data{ONLY}", f"unsupervised/data{ONLY}", "dataset_dict.json"))
    assert planned() == {split: [f"{split}/data{ONLY}"] for split in ("train", "unsupervised")}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (card(train="*.jsonl", test="b.jsonl"), "data/b.jsonl: is listed for several splits by its card: train, test"),
        (card(**{"a/b": "*.jsonl"}), "the split `a/b`, which cannot be a folder"),
        (card(tokenizer="*.jsonl"), "the split `tokenizer`, which cannot be a folder"),
    ],
    ids=range(3),
)
def test_a_card_that_cannot_be_followed(text, said):
    put(named("a.jsonl", "b.jsonl") | {"README.md": text})
    assert said in refusal(tokenizer="none")
    assert planned({"path": "data", "split": "train"}) == {"train": ["a.jsonl", "b.jsonl"]}


def test_a_card_whose_files_are_not_there():
    put(named("raw/a.jsonl") | {"README.md": card(train="data/*")})
    assert "has none of the files that its card lists, such as data/*" in refusal(tokenizer="none")


@pytest.mark.parametrize("key", [{"validation": 0.1}, {"decontaminate": ["data"]}])
def test_keys_for_train_do_not_pass_over_a_repository_without_it(key):
    put(named(f"data/sft{ONLY}", f"data/test_sft{ONLY}"))
    assert "the input has only sft, test_sft" in refusal(tokenizer="none", **key)


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("val-00001.parquet", "validation"),
        ("wiki.valid.txt", "validation"),
        ("dev/a.txt", "validation"),
        ("c4-validation.00000-of-00008.json", "validation"),
        ("test-0.txt", "test"),
        ("corpus/test/a b c.txt", "test"),
        ("holdout.txt", "holdout"),
    ],
)
def test_an_evident_name_needs_no_file_for_train(model, name, split):
    put(named("a.txt", name))
    assert planned(tokenizer=model) == {"train": ["a.txt"], split: [name]}
    assert warnings(tokenizer=model) == ""


def test_init_keeps_evident_plain_text_out_of_train():
    put(named("a.txt", "test.txt"))
    assert planned(proposed()["input"]) == {"train": ["a.txt"], "test": ["test.txt"]}


WORDS = [
    (["rain.txt"], ["dev_diary.txt", "how to test soil.txt"]),
    (["how to train a dog.txt"], ["how to test soil.txt"]),
    (["a.py", "b.py", "train.py", "eval.py"], ["test/data.txt", "test/test_a.py"]),
]
MAY_BE_SPLITS = [
    (["corpus.jsonl"], ["eval.jsonl"]),
    (["corpus.txt"], ["corpus_test.txt"]),
    (["a.txt"], ["Testing/a.txt"]),
    (["a.txt", "val.txt"], ["how to test soil.txt"]),
]


@pytest.mark.parametrize(("others", "doubtful"), WORDS + MAY_BE_SPLITS)
def test_any_other_name_is_an_error_that_split_settles(others, doubtful):
    put(files := named(*others, *doubtful))
    put({"a.zip": zipped(files)}, "packed")
    for path in "data", "packed/a.zip":
        said = refusal(input=path, tokenizer="none")
        assert f"hold them out of train: {', '.join(doubtful)}. " in said and "`split: train`" in said
    assert planned({"path": "data", "split": "train"}) == {"train": sorted(files)}


@pytest.mark.parametrize("name", ["how to test soil.txt", "blood_test.zip", "eval.zip"])
def test_so_is_that_of_a_source_of_one_file(name):
    put({name: zipped(named("a.txt")) if name.endswith("zip") else "text"})
    assert "`split: train`" in refusal(input=f"data/{name}", tokenizer="none")


@pytest.mark.parametrize(("others", "doubtful"), WORDS)
def test_init_takes_titles_and_source_trees_for_train_and_says_so(others, doubtful):
    put(files := named(*others, *doubtful))
    assert planned(proposed()["input"]) == {"train": sorted(files)}
    assert f"not for a split: {', '.join(doubtful)}." in Path("mine.yaml").read_text()


@pytest.mark.parametrize(("others", "doubtful"), MAY_BE_SPLITS)
def test_init_asks_about_other_names(others, doubtful):
    put(files := named(*others, *doubtful))
    with pytest.raises(shardsmith.ShardsmithError, match=f"{doubtful[0]}. To train on all files, add `--split train`"):
        proposed()
    assert planned(proposed("data", "--split", "train")["input"]) == {"train": sorted(files)}


def test_init_does_not_merge_held_out_splits_into_train():
    put(named("val.txt", "test.txt"))
    with pytest.raises(shardsmith.ShardsmithError, match="has no split `train` to learn a tokenizer from"):
        proposed()


@pytest.mark.parametrize(
    ("sources", "train", "split", "other"),
    [
        (["train", "val"], "train/a.txt", "validation", "val/a.txt"),
        (["train/*.txt", "test/*.txt"], "train/a.txt", "test", "test/a.txt"),
        (["train.jsonl", "eval.jsonl"], "train.jsonl", "test", "eval.jsonl"),
        (["my_train.en", "my_test.en"], "my_train.en", "test", "my_test.en"),
    ],
)
def test_a_source_is_held_out_by_its_own_name_beside_one_for_train(sources, train, split, other):
    put(named(train, other))
    assert planned([f"data/{path}" for path in sources]) == {"train": [train], split: [other]}


def test_beside_any_other_source_its_name_is_an_error():
    put(named("web/a.txt", "val/a.txt"))
    assert "Give it `split: validation`, or `split: train`" in refusal(input=["data/web", "data/val"], tokenizer="none")
    assert planned("data/val") == {"train": ["val/a.txt"]}


def test_a_test_set_is_read_whole_whatever_its_names_and_its_card_say(model):
    names = ["how to test soil", "eval", "listed", "other-config", "unlisted"]
    items = runs.texts(len(names))
    configs = (
        default([{"split": split, "path": "listed.*"} for split in "ab"]),
        {"config_name": "b", "data_files": "o*"},
    )
    put({f"{name}.jsonl": runs.jsonl([item]) for name, item in zip(names, items, strict=True)}, "evals")
    put({"README.md": card(*configs), "figure.pdf": b"%PDF-1.4\0"}, "evals")
    put({"a.jsonl": runs.jsonl([*items, "Nothing like any of them."])})
    build(tokenizer=model, decontaminate=["evals"])
    assert totals() == (6, 1, {"contaminated": 5})


def test_the_bundled_example_has_only_train():
    assert list(planned("stdlib://*.py")) == ["train"]
