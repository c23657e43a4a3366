"""The workflow as a module of another, in the catalog's layout, and in Snakemake's report."""

import gzip
import zipfile

import yaml

import runs
from runs import ROOT, jsonl, texts, write

SNAKEMAKE = [str(runs.BIN / "snakemake"), "-j", "2"]
TWICE = """
configfile: "settings.yaml"

rule all:
    input: "both.txt"

module web:
    snakefile: SHARDSMITH
    config: config["web"]

use rule * from web as web_*

module books:
    snakefile: SHARDSMITH
    config: config["books"]

use rule * from books as books_*

use rule pack from books as books_pack with:
    priority: 5

rule both:
    input: rules.web_all.input, rules.books_all.input
    output: "both.txt"
    run:
        import shardsmith
        with open(output[0], "w") as file:
            print(len(shardsmith.open("web")), len(shardsmith.open("books")), file=file)

onstart:
    print("their own hook")
"""


def host(folder, text, settings):
    (folder / "Snakefile").write_text(f"SHARDSMITH = {str(ROOT / 'workflow/Snakefile')!r}\n{text}")
    (folder / "settings.yaml").write_text(yaml.safe_dump(settings))


def test_another_workflow_uses_ours_twice(tmp_path, model):
    web, books = texts(20, 0), texts(120, 1)
    write(tmp_path / "web.jsonl", jsonl(web))
    write(tmp_path / "books.jsonl.gz", gzip.compress(jsonl(books)))
    settings = {
        "theirs": "a key that our config does not have",
        "web": {"input": "web.jsonl", "tokenizer": model, "output": "web"},
        "books": {"input": "books.jsonl.gz", "tokenizer": model, "output": "books", "shard_size": "15KB", "eos": False},
    }
    host(tmp_path, TWICE, settings)
    done = runs.command(tmp_path, SNAKEMAKE)
    assert done.jobs["books_sizes"] == 1 and done.text.count("their own hook") == 1
    assert (tmp_path / "both.txt").read_text() == "20 120\n"
    assert runs.ids(tmp_path / "web") == runs.library_ids(model, web)
    assert runs.ids(tmp_path / "books") == runs.library_ids(model, books, eos=False)
    assert (tmp_path / "web/.shardsmith/lock").exists() and (tmp_path / "books/.shardsmith/lock").exists()

    next((tmp_path / "web/train/npz").iterdir()).unlink()
    assert set(runs.command(tmp_path, SNAKEMAKE).jobs) == {"web_pack", "web_index", "both"}


AS_DEPLOYED = """
configfile: "settings.yaml"

module shardsmith:
    snakefile: SHARDSMITH
    config: config
{more}
use rule * from shardsmith
"""


def test_the_catalogs_way_of_deploying(tmp_path):
    """It copies config/, and writes a Snakefile that has no rule of its own."""
    host(tmp_path, AS_DEPLOYED.format(more=""), yaml.safe_load((ROOT / "config/config.yaml").read_text()))
    assert "rule pack:" in runs.command(tmp_path, [*SNAKEMAKE, "--dry-run"]).text
    usage = yaml.safe_load((ROOT / ".snakemake-workflow-catalog.yml").read_text())["usage"]
    assert usage["report"] and usage["software-stack-deployment"]["conda"]
    assert (ROOT / "config/README.md").is_file()


def test_a_prefix_is_refused_with_the_cure(tmp_path):
    settings = {"input": "stdlib://a*.py", "tokenizer": "none", "formats": ["parquet"]}
    host(tmp_path, AS_DEPLOYED.format(more='    prefix: "elsewhere"'), settings)
    assert "Set `output`" in runs.command(tmp_path, SNAKEMAKE, ok=False).last_line


def test_snakemakes_report_holds_the_data_sets(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(texts(20)))
    runs.run(tmp_path, {"input": "a.jsonl", "tokenizer": "none", "formats": ["parquet"]})
    runs.run(tmp_path, None, "--report", "report.zip")
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        pages = [archive.read(name) for name in archive.namelist() if name.endswith(".html")]
    assert len(pages) == 2 and (tmp_path / "results/report.html").read_bytes() in pages
