"""Published files as targets. Snakemake must never delete them."""

import base64
import json
import os

import runs
from runs import jsonl, texts, write

CONFIG = {"input": "a.jsonl", "tokenizer": "none", "formats": ["parquet"]}
FAILING_INDEX = """
module shards:
    snakefile: {snakefile!r}
    config: {config!r}

use rule * from shards

use rule index from shards with:
    params: command="false"
"""


def test_snakemake_leaves_the_manifest_when_the_index_job_fails(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(texts(20)))
    assert runs.run(tmp_path, CONFIG, "results/manifest.json").jobs == {"pack": 1, "index": 1}
    before = runs.digests(tmp_path / "results")

    # A killed run of the first release, which declared the manifest as an output, left this marker.
    marker = tmp_path / ".snakemake/incomplete" / base64.urlsafe_b64encode(b"results/manifest.json").decode()
    write(marker, json.dumps({"external_jobid": None}).encode())
    host = FAILING_INDEX.format(snakefile=str(runs.ROOT / "workflow/Snakefile"), config=CONFIG)
    (tmp_path / "Snakefile").write_text(host)
    snakemake = [str(runs.BIN / "snakemake"), "results/manifest.json", "-j", "2", "--forceall", "--rerun-incomplete"]
    assert "Error in rule index" in runs.command(tmp_path, snakemake, ok=False).text
    assert runs.digests(tmp_path / "results") == before


def snakemake(folder, *arguments, ok=True):
    return runs.command(folder, [*runs.SNAKEMAKE, *arguments, "-j", "2", "--configfile", "mine.yaml"], ok)


def test_published_files_and_folders_are_targets(tmp_path, model):
    output = tmp_path / "results"
    write(tmp_path / "a.jsonl", jsonl(texts(20)))
    runs.configure(tmp_path, {"input": "a.jsonl", "tokenizer": model})
    targets = [f"results/{name}" for name in ("index.parquet", "report.html", "tokenizer", "train/npz/")]
    assert snakemake(tmp_path, *targets).jobs == {"encode": 1, "pack": 1, "index": 1}
    assert not list(output.glob("t*/**/.snakemake_timestamp"))
    assert not snakemake(tmp_path, *targets).jobs

    # The target exists, and nothing but the plan says that it is out of date.
    write(tmp_path / "a.jsonl", jsonl(texts(30)))
    os.utime(tmp_path / "a.jsonl", (1, 1))
    (tmp_path / ".snakemake").rename(tmp_path / "forgotten")
    snakemake(tmp_path, "results/train/npz")
    assert runs.ids(output) == runs.library_ids(model, texts(30))

    assert "has no results/test/npz" in runs.run(tmp_path, None, "results/test/npz", ok=False).last_line
    assert "No rule to produce results/train/mds" in snakemake(tmp_path, "results/train/mds", ok=False).text


def test_touch_works_or_says_that_it_cannot(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(texts(20)))
    runs.run(tmp_path, CONFIG)
    assert "Up to date" in snakemake(tmp_path, "--touch").text
    write(tmp_path / "a.jsonl", jsonl(texts(30)))
    times = {path: path.stat().st_mtime_ns for path in (tmp_path / "results").rglob("*")}
    assert "--touch cannot mark results as up to date" in snakemake(tmp_path, "--touch", ok=False).last_line
    assert {path: path.stat().st_mtime_ns for path in (tmp_path / "results").rglob("*")} == times


def test_deleting_all_output_removes_what_we_wrote_and_no_more(tmp_path, model):
    output = tmp_path / "results"
    write(tmp_path / "a.jsonl", jsonl(texts(20)))
    runs.run(tmp_path, {"input": "a.jsonl", "tokenizer": model})
    write(output / "train/npz/notes.txt", b"mine")
    before = runs.digests(output)
    forgotten_config = runs.command(tmp_path, [*runs.SNAKEMAKE, "--delete-all-output"], ok=False)
    assert "made from your own data" in forgotten_config.last_line
    assert "Would delete results/index.parquet" in snakemake(tmp_path, "--delete-all-output", "-n").text
    assert runs.digests(output) == before

    (tmp_path / "a.jsonl").unlink()
    snakemake(tmp_path, "--delete-all-output")
    left = {str(path.relative_to(output)) for path in output.rglob("*") if path.is_file()}
    assert left == {"train/npz/notes.txt", ".shardsmith/lock"}


def test_deleting_all_output_empties_a_prefix_on_s3(tmp_path, s3):
    write(tmp_path / "a.jsonl", jsonl(texts(20)))
    url = f"{s3.url()}/out"
    runs.run(tmp_path, {**CONFIG, "output": url})
    assert f"Deleting {url}/train/parquet/" in runs.run(tmp_path, None, "--delete-all-output").text
    assert runs.run(tmp_path).jobs == {"pack": 1, "index": 1}


def test_the_released_rule_names_work_in_options(tmp_path):
    write(tmp_path / "a.jsonl", jsonl(texts(20)))
    config = {"input": "a.jsonl", "tokenizer": {"train": "bpe", "vocab_size": 450}, "dedup": True, "shuffle": True}
    runs.configure(tmp_path, config)
    rules = "count merge train hash dedup encode shuffle pack tokenizer index".split()
    resources = [f"{rule}:mem_mb={7000 + number}" for number, rule in enumerate(rules)]
    text = snakemake(tmp_path, "-n", "index", "tokenizer", "--set-resources", *resources).text
    blocks = {block.partition(":")[0]: block for block in text.split("rule ")}
    assert all(f"mem_mb={7000 + number}," in blocks[rule] for number, rule in enumerate(rules))
    text = snakemake(tmp_path, "-n", "--until", "merge").text
    assert "Jobs to run: 1 count, 1 merge." in text
    listed = {line.split()[0] for line in snakemake(tmp_path, "--list-rules").text.splitlines()}
    assert listed >= {*rules, "all", "split", "sizes", "listing", "download"}


def test_the_graph_and_the_log_tell_the_file_split_and_format_of_a_job(tmp_path):
    write(tmp_path / "books.jsonl", jsonl(texts(20)))
    runs.configure(tmp_path, {**CONFIG, "input": "books.jsonl"})
    for option in "--dag", "-n":
        assert ".books.jsonl.train.parquet" in snakemake(tmp_path, option).text


def test_the_slurm_profile_is_found_in_a_clone(tmp_path):
    arguments = [runs.SNAKEMAKE[0], "--profile", "slurm", "--list-rules", "--verbose", "--directory", str(tmp_path)]
    assert "Tokenize some parts" in runs.command(runs.ROOT, arguments).text
    assert (runs.ROOT / "slurm").resolve() == (runs.ROOT / "workflow/profiles/slurm").resolve()
