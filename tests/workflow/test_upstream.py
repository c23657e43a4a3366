"""Input that the rules of a host workflow make."""

import gzip
import shutil

import pytest

import runs
from runs import ROOT, jsonl, texts, write

SNAKEMAKE = [str(runs.BIN / "snakemake"), "-j", "2"]
MODULE = """
module {name}:
    snakefile: {snakefile!r}
    config: {config!r}

use rule * from {name} as {name}_*
"""


def module(name="shards", **config):
    return MODULE.format(name=name, snakefile=str(ROOT / "workflow/Snakefile"), config={"output": name, **config})


def rule(name, output, input=None, shell="cp {input} {output}"):
    """`input` and `output` are Python."""
    return f"\nrule {name}:\n    input: {input or []}\n    output: {output}\n    shell: {shell!r}\n"


FIT = """
rule all:
    input: "trained"

rule fit:
    input: "shards/train/npz", "shards/tokenizer/tokenizer.model"
    output: "trained"
    run:
        import shardsmith
        with open(output[0], "w") as file:
            print(len(shardsmith.open("shards")), file=file)
"""


def test_one_call_downloads_makes_shards_and_trains(tmp_path, model, lossy_model):
    """The archive is large enough to be unpacked, so the second checkpoint follows the first."""
    write(tmp_path / "server/corpus.gz", gzip.compress(jsonl(texts(120))))
    shutil.copy(model, tmp_path / "server/model")
    (tmp_path / "Snakefile").write_text(
        FIT
        + module(input="raw/a.jsonl.gz", tokenizer="models/sp.model", shard_size="15KB")
        + rule("download", '"raw/a.jsonl.gz"', '"server/corpus.gz"')
        + rule("model", '"models/sp.model"', '"server/model"')
    )
    assert "planned once other rules have made the input" in runs.command(tmp_path, [*SNAKEMAKE, "-n"]).last_line
    assert runs.command(tmp_path, SNAKEMAKE).jobs["shards_sizes"] == 1
    assert runs.ids(tmp_path / "shards") == runs.library_ids(model, texts(120))
    assert (tmp_path / "trained").read_text() == "120\n"
    again = runs.command(tmp_path, SNAKEMAKE)
    assert not again.jobs and "Up to date" in again.text

    write(tmp_path / "server/corpus.gz", gzip.compress(jsonl(texts(130, 1))))
    runs.command(tmp_path, SNAKEMAKE)
    assert runs.ids(tmp_path / "shards") == runs.library_ids(model, texts(130, 1))
    assert (tmp_path / "trained").read_text() == "130\n"

    shutil.copy(lossy_model, tmp_path / "server/model")
    assert runs.command(tmp_path, SNAKEMAKE).jobs["fit"] == 1
    assert runs.ids(tmp_path / "shards") == runs.library_ids(lossy_model, texts(130, 1))

    # No upstream rule runs here, and the host's rule names only published paths, which exist.
    snakefile = tmp_path / "Snakefile"
    snakefile.write_text(snakefile.read_text().replace("'15KB'", "'15KB', 'eos': False"))
    jobs = runs.command(tmp_path, SNAKEMAKE).jobs
    assert jobs["fit"] == 1 and not jobs["download"]
    assert runs.ids(tmp_path / "shards") == runs.library_ids(lossy_model, texts(130, 1), eos=False)


RECORDS = {"tokenizer": "none", "formats": ["parquet"]}
EACH = rule("make", '"raw/{name}.jsonl"', shell="touch {output}")
LISTED = """
use rule await_inputs from shards as shards_await_inputs with:
    input: expand("raw/{name}.jsonl", name=["a", "b"])
"""


def making(output):
    return rule("make", output, shell="touch {output}")


@pytest.mark.parametrize(
    ("input", "host", "awaited", "warns"),
    [
        ("./raw/", making('directory("raw")'), "raw", False),
        ("raw/*/*.jsonl", making('directory("raw/en"), "raw/log.txt"'), "raw/en", False),
        ("raw/*.jsonl", making('"raw/a.jsonl", "raw/log.txt"'), "raw/a.jsonl", False),
        ("raw/en/a.jsonl", making('directory("raw/{language}")'), "raw/en", False),
        (["raw/a.jsonl", "raw/b.jsonl"], EACH, "raw/a.jsonl, raw/b.jsonl", False),
        ("raw", EACH + LISTED, "raw/a.jsonl, raw/b.jsonl", False),
        ("old", making('"old/{name}.jsonl"'), "old/a.jsonl", True),
        ("old", making('"plots/{name}.png", "older/{name}"'), None, False),
    ],
    ids=["folder", "glob of folders", "glob", "within a folder", "named", "listed", "unlisted", "unrelated"],
)
def test_which_files_are_waited_for(tmp_path, input, host, awaited, warns):
    write(tmp_path / "old/a.jsonl", jsonl(texts(3)))
    (tmp_path / "Snakefile").write_text(module(input=input, **RECORDS) + host)
    text = runs.command(tmp_path, [*SNAKEMAKE, "-n"]).text
    after = text.partition("checkpoint shards_await_inputs:\n    input: ")[2]
    assert (after.partition("\n")[0] or None) == awaited
    assert ("may be read before it has all its files" in text) == warns


def test_a_temporary_input_is_kept_until_it_is_read_and_a_module_can_feed_another(tmp_path, model):
    write(tmp_path / "server.jsonl", jsonl(texts(20)))
    (tmp_path / "Snakefile").write_text(
        module("second", input="first/train/parquet", tokenizer=model)
        + module("first", input="a.jsonl", **RECORDS)
        + rule("download", 'temp("a.jsonl")', '"server.jsonl"')
    )
    runs.command(tmp_path, SNAKEMAKE)
    assert runs.ids(tmp_path / "second") == runs.library_ids(model, texts(20))
    assert not (tmp_path / "a.jsonl").exists()


def test_a_fault_in_the_made_input_is_the_last_line(tmp_path):
    host = rule("download", 'directory("raw")', shell="mkdir {output}")
    (tmp_path / "Snakefile").write_text(module(input="raw", **RECORDS) + host)
    assert runs.command(tmp_path, SNAKEMAKE, ok=False).last_line.startswith("Error: No data file matches the input raw")
