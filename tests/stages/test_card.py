"""The README.md of a data set, with the real `datasets` and the hub's own choice of files to upload."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from huggingface_hub.utils import filter_repo_objects
from markdown_it import MarkdownIt
from stage_runs import build

import environments
import runs
import shardsmith
from shardsmith.dataset import card, checks, switch
from shardsmith.dataset.removal import remove_data_set
from shardsmith.storage.locations import at

CARD = Path("results/README.md")
LOAD = """
import json, sys, datasets
def load(folder):
    try:
        return {name: own.to_dict() for name, own in datasets.load_dataset(folder, cache_dir="cache").items()}
    except FileNotFoundError as error:
        return str(error)
print(json.dumps({folder: load(folder) for folder in sys.argv[1:]}))
"""


def write(output, numbers, format="parquet", split="train", column="n", **options):
    with shardsmith.Writer(output, format=format, split=split, **options) as writer:
        writer.write({column: numbers})


def test_datasets_loads_the_records_and_nothing_else(tmp_path, monkeypatch):
    python = environments.python("trainer", tmp_path)
    texts = {name: runs.texts(30, seed) for seed, name in enumerate(["z", "a", "held"])}
    for name, own in texts.items():
        runs.write(Path(f"{name}.jsonl"), runs.jsonl(own))
    sources = ["z.jsonl", "a.jsonl", {"path": "held.jsonl", "split": "held-out"}]
    build(input=sources, tokenizer="none", formats=["mds", "webdataset", "jsonl", "arrow", "parquet"])
    expected = {"results": {"train": {"text": texts["z"] + texts["a"]}, "held_out": {"text": texts["held"]}}}
    for format in "arrow", "jsonl", "webdataset", "mds":
        write(f"only-{format}", [1, 2], format)
        expected[f"only-{format}"] = {"train": {"n": [1, 2]}}
    for number, split in enumerate(["all", "a-b", "a_b", "2020"]):
        write("names", [number], split=split)
    expected["names"] = {name: {"n": [number]} for number, name in enumerate(["all_", "a_b_", "a_b", "2020"])}
    # These have the same name and the same patterns, by which `datasets` would take one for the other in its cache.
    monkeypatch.setattr(card, "_MOST_LISTED", 0)
    for number in 1, 2:
        write(f"{number}/many", [number])
        expected[f"{number}/many"] = {"train": {"n": [number]}}

    found = json.loads(runs.command(tmp_path, [python, "-c", LOAD, *expected]).text.splitlines()[-1])
    assert "add parquet to formats" in found.pop("only-mds")
    assert "reads none of these formats" in Path("only-mds/README.md").read_text()
    assert found.pop("only-webdataset")["train"]["n.cls"] == [1, 2]
    assert found == {name: own for name, own in expected.items() if name not in ("only-mds", "only-webdataset")}


def test_the_manuals_upload_has_no_dropped_text_and_no_local_path(model, tmp_path):
    runs.write(Path("data/a.jsonl"), runs.jsonl([*runs.texts(20), "hush hush"]) + b"{broken\n")
    build(input=str(tmp_path / "data"), tokenizer=model, where="text != 'hush hush'", dedup=True, on_error="skip")
    text = CARD.read_text()
    assert "`where`, `tokenize`, `dedup`, `write`" in text and "| `train` | 20 |" in text and "1 for `invalid`" in text
    assert f"has {runs.manifest(CARD.parent)['tokenizer']['vocab_size']:,} ids" in text

    files = {str(path.relative_to("results")): path.read_bytes() for path in CARD.parent.rglob("*") if path.is_file()}
    manual = (runs.ROOT / "docs/sharing.md").read_text()

    def uploaded(lines):
        words = shlex.split(" ".join(re.findall(lines, manual)))
        patterns = [words[place + 1] for place, word in enumerate(words) if word == "--include"]
        return set(filter_repo_objects(files, allow_patterns=patterns))

    public = uploaded("hf upload .*")
    assert public == {path for path in files if path.startswith(("README.md", "train/", "tokenizer/"))}
    for private in b"hush hush", bytes(tmp_path), str(Path(model).parent).encode():
        holders = {path for path in files if private in files[path]}
        assert holders and holders.isdisjoint(public)
    for path in uploaded("--include [^`\n]*"):
        assert not path.startswith((".shardsmith", "report"))
        runs.write(Path("download", path), files[path])
    assert not checks.check(at("download")).faults


def test_a_data_set_with_a_card_is_a_source():
    runs.write(Path("data/a.jsonl"), runs.jsonl(texts := runs.texts(5)))
    build(tokenizer="none")
    shutil.copytree("results", "download", ignore=shutil.ignore_patterns(".*", "*.json*", "index.*", "*.html"))
    for source in "results", "download":
        build(input=source, tokenizer="none", output=f"from-{source}")
        assert shardsmith.open(f"from-{source}").to_arrow()["text"].to_pylist() == texts


def test_names_stay_text():
    write("results", [1], column="`<b>x</b>` [a](b)\n# c")
    page = MarkdownIt().render(CARD.read_text())
    assert r"<code>`&lt;b&gt;x&lt;/b&gt;` [a](b)\n# c</code>" in page


def test_an_unedited_card_is_replaced_and_removed():
    write("results", [1])
    write("results", [1, 2, 3])
    write("other", [1, 2, 3])
    assert CARD.read_bytes() == Path("other/README.md").read_bytes() and "| `train` | 3 |" in CARD.read_text()
    remove_data_set(at("results"))
    assert not CARD.exists()


@pytest.mark.parametrize("edit", [lambda text: "", lambda text: text + "Mine", lambda text: text.replace("Data", "My")])
def test_a_users_readme_stays(edit):
    write("results", [1])
    CARD.write_text(mine := edit(CARD.read_text()))
    assert not checks.check(at("results")).faults
    write("results", [1, 2])
    remove_data_set(at("results"))
    assert CARD.read_text() == mine


def test_a_link_stays():
    CARD.parent.mkdir()
    CARD.symlink_to("elsewhere.md")
    write("results", [1])
    assert CARD.is_symlink() and not CARD.exists()


def test_a_card_that_is_edited_during_an_interrupted_switch_stays(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    write("results", [1])
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(type(at("results")), "retire", interrupt)
        write("results", [1, 2])
    CARD.write_text("Mine")
    switch.resume(at("results"))
    assert len(shardsmith.open("results")) == 2 and CARD.read_text() == "Mine"


def test_on_s3(s3):
    s3.files.create_dir("cards")
    for numbers in [1], [1, 2]:
        write("s3://cards/out", numbers)
    assert b"| `train` | 2 |" in s3.get("s3://cards/out/README.md")
    s3.put("s3://cards/out/README.md", b"Mine")
    write("s3://cards/out", [1])
    assert s3.get("s3://cards/out/README.md") == b"Mine"
