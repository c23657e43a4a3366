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
    ("input", "host", "awaited"),
    [
        ("./raw/", making('directory("raw")'), "raw"),
        ("raw/*/*.jsonl", making('directory("raw/en"), "raw/log.txt"'), "raw/en"),
        ("raw/*.jsonl", making('"raw/a.jsonl", "raw/log.txt"'), "raw/a.jsonl"),
        ("raw/en/a.jsonl", making('directory("raw/{language}")'), "raw/en"),
        (["raw/a.jsonl", "raw/b.jsonl"], EACH, "raw/a.jsonl, raw/b.jsonl"),
        ("raw", EACH + LISTED, "raw/a.jsonl, raw/b.jsonl"),
        ("old", making('"plots/{name}.png", "older/{name}"'), None),
    ],
    ids=["folder", "glob of folders", "glob", "within a folder", "named", "listed", "unrelated"],
)
def test_which_files_are_waited_for(tmp_path, input, host, awaited):
    write(tmp_path / "old/a.jsonl", jsonl(texts(3)))
    (tmp_path / "Snakefile").write_text(module(input=input, **RECORDS) + host)
    text = runs.command(tmp_path, [*SNAKEMAKE, "-n"]).text
    after = text.partition("checkpoint shards_await_inputs:\n    input: ")[2]
    assert (after.partition("\n")[0] or None) == awaited


def test_a_template_and_the_files_of_steps_are_waited_for(tmp_path):
    made = {"decontaminate": ["quiz.jsonl"], "chat": {"template": "chat.jinja"}, "transform": "tidy.py:tidy"}
    made["steps"] = [{"dedup": {"against": "seen.jsonl"}}, {"decontaminate": "exam.jsonl"}]
    host = making('"quiz.jsonl", "chat.jinja", "tidy.py", "seen.jsonl", "exam.jsonl"')
    (tmp_path / "Snakefile").write_text(module(input="a.jsonl", tokenizer="sp.model", **made) + host)
    text = runs.command(tmp_path, [*SNAKEMAKE, "-n"]).text
    assert "shards_await_inputs:\n    input: chat.jinja, seen.jsonl, exam.jsonl, tidy.py, quiz.jsonl\n" in text


def test_a_folder_that_a_pattern_fills_is_not_read_half_full(tmp_path):
    write(tmp_path / "raw/a.jsonl", jsonl(texts(3)))
    (tmp_path / "Snakefile").write_text(module(input="raw", **RECORDS) + EACH)
    line = runs.command(tmp_path, [*SNAKEMAKE, "shards_all", "raw/b.jsonl"], ok=False).last_line
    assert "The rule make makes raw/{name}.jsonl" in line and "await_inputs" in line
    assert not (tmp_path / "shards").exists()
    assert runs.command(tmp_path, [*SNAKEMAKE, "raw/b.jsonl"]).jobs == {"make": 1}


def test_made_input_needs_the_rule_that_waits_for_it(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(texts(3)))
    ours = module(input="a.jsonl", **RECORDS).replace("from shards as", "from shards exclude await_inputs as")
    (tmp_path / "Snakefile").write_text(ours + making('"a.jsonl"'))
    assert "nothing would wait for it" in runs.command(tmp_path, [*SNAKEMAKE, "-n"], ok=False).last_line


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
