"""Which files a source has, and which split each goes to."""

import os
from pathlib import Path

import pytest
from source_reading import write

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import WORK
from shardsmith.sources.listing import layout
from shardsmith.sources.listing.splits import split_of


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create(*names):
    for name in names:
        write(".", name, "text")


def found(pattern, output="out"):
    files = layout.find(pattern, Path(output)).files
    assert all(os.path.getsize(file.path) == file.size for file in files)
    return [file.name for file in files]


@pytest.mark.parametrize(
    ("split", "names"),
    [
        ("validation", ["val-00001.parquet", "wiki.valid.txt", "dev/a.txt", "a/validation/b/c.txt", "val2017/a.jpg"]),
        ("test", ["test.jsonl.gz", "my_test_0.csv", "test/train.txt", "Test/a.txt"]),
        ("train", ["interval.parquet", "latest.txt", "contest/a.txt", "devices.txt", "train/test.txt", "a.txt"]),
    ],
)
def test_splits_by_name(split, names):
    assert [split_of(name) for name in names] == [split] * len(names)


def test_only_the_path_within_the_source_names_a_split():
    create("test/in/a.txt")
    assert [file.split for file in layout.find("test/in", Path("out")).files] == ["train"]


def test_files_folders_and_globs_in_name_order():
    create("in/b.txt", "in/a.jsonl", "in/sub/c.txt", "in/sub/deep/d.txt", "in/Z.txt")
    assert found("in") == found("in/") == ["Z.txt", "a.jsonl", "b.txt", "sub/c.txt", "sub/deep/d.txt"]
    assert found("in/b.txt") == ["b.txt"]
    assert found("in/*.txt") == found(os.path.abspath("in") + "/?.txt") == ["Z.txt", "b.txt"]
    assert found("in/**/[cd].txt") == found("in/s*") == ["sub/c.txt", "sub/deep/d.txt"]


def test_junk_is_not_data():
    junk = [".DS_Store", "._a.parquet", "_SUCCESS", ".git/config", "README.md", "LICENSE", "__MACOSX/a", ".a.crc"]
    create("in/a.parquet", "in/_b.parquet", *(f"in/{name}" for name in junk))
    assert found("in") == found("in/*") == ["_b.parquet", "a.parquet"]
    assert found("in/README.md") == ["README.md"]
    assert found("in/.git/*") == ["config"]


def test_a_readme_among_markdown_is_data():
    create("in/README.md", "in/guide.md", "in/LICENSE")
    assert found("in") == ["README.md", "guide.md"]


def test_outputs_within_the_input_are_not_read():
    create("in/a.txt", "in/out/train/x.npz", f"in/older/{WORK}/lock", "in/older/manifest.json")
    Path("in/link").symlink_to("out")
    Path("in/shard").symlink_to("out/train/x.npz")
    assert found("in", "in/out") == found("in/**/*", os.path.abspath("in/out")) == ["a.txt"]
    with pytest.raises(ShardsmithError, match="lies in the output folder"):
        found("in/out/train", "in/out")


@pytest.mark.parametrize("odd", ["a b", "{x}", 'it\'s "so"', "données", "[2020]", "what?*", "$HOME;", "a\nb", "\udce9"])
def test_odd_characters(odd):
    create(f"{odd}/{odd}.txt")
    assert found(odd) == found(f"{odd}/*.txt") == found(f"{odd}/{odd}.txt") == [f"{odd}.txt"]


def test_links_are_followed_but_not_in_circles():
    create("in/a.txt", "elsewhere/b.txt")
    Path("in/more").symlink_to("../elsewhere")
    Path("in/loop").symlink_to(".")
    assert found("in") == ["a.txt", "more/b.txt"]
    Path("in/gone.txt").symlink_to("nowhere")
    with pytest.raises(ShardsmithError, match=r"gone\.txt.*leads nowhere"):
        found("in")


@pytest.mark.parametrize("pattern", ["missing", "in/*.jsonl", "in/a.txt/*", "hidden", ""])
def test_no_match(pattern):
    create("in/a.txt", "hidden/.a")
    with pytest.raises(ShardsmithError, match="No data file matches"):
        found(pattern)


def test_a_pipe_is_refused():
    os.mkfifo("pipe")
    with pytest.raises(ShardsmithError, match="Save the data to a file"):
        found("pipe")
