import gzip
import json
import shutil
import sysconfig
from pathlib import Path

import lmdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

import runs
import shardsmith
from runs import ids, jsonl, library_ids, run, texts, write


def test_the_default_config_runs_with_plain_snakemake(tmp_path):
    done = runs.command(tmp_path, [*runs.SNAKEMAKE, "-j", "2"])
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    documents = [text for file in files if (text := file.read_text("utf-8")).strip()]
    assert f"Split train: {len(files)} files" in done.text
    expected = library_ids(str(tmp_path / "results/tokenizer/tokenizer.model"), documents)
    assert ids(tmp_path / "results", format="npz") == ids(tmp_path / "results", format="lmdb") == expected
    assert shardsmith.open(tmp_path / "results").decode(7) == documents[7]
    assert not runs.command(tmp_path, [*runs.SNAKEMAKE, "-j", "2"]).jobs


def test_every_kind_of_input_in_order(tmp_path, model):
    own = [texts(150, seed) for seed in range(6)]
    write(tmp_path / "data/a.jsonl", jsonl(own[0]))
    write(tmp_path / "data/b.jsonl.gz", gzip.compress(jsonl(own[1])))
    write(tmp_path / "data/c.jsonl.zst", zstandard.compress(jsonl(own[2])))
    pq.write_table(pa.table({"text": own[3]}), tmp_path / "data/d.parquet", row_group_size=20)
    write(tmp_path / "a.txt.gz", gzip.compress("\n<|endoftext|>\n".join(own[4]).encode()))
    for number, text in enumerate(own[5]):
        write(tmp_path / f"small/{number:03d}.txt", text.encode())
    write(tmp_path / "small/empty.txt", b" \n")
    write(tmp_path / "data/val-0.jsonl", jsonl(["held out"]))
    sources = ["data", {"path": "a.txt.gz", "name": "stories", "separator": "<|endoftext|>"}, "small/*.txt"]
    config = {"input": sources, "tokenizer": model, "formats": ["npz", "lmdb"], "shard_size": "15KB", "bos": True}
    done = run(tmp_path, config)

    output, expected = tmp_path / "results", library_ids(model, [text for some in own for text in some], bos=True)
    assert done.jobs["scan"] == 3 and "Split validation: 1 file" in done.text
    assert not list(output.rglob("*.plain"))
    assert ids(output, split="validation") == library_ids(model, ["held out"], bos=True)
    assert ids(output, format="npz") == ids(output, format="lmdb") == expected
    totals = runs.manifest(output)["splits"]["train"]
    assert (totals["read"], totals["records"], totals["dropped"]) == (901, 900, {"empty": 1})
    assert {name: own["records"] for name, own in totals["sources"].items()} == {
        "data": 600,
        "stories": 150,
        "small": 150,
    }

    index = pd.read_parquet(output / "index.parquet").query("split == 'train'")
    assert dict(zip(index.path, index.sha256, strict=True)).items() <= runs.digests(output).items()
    flat = np.concatenate([np.load(output / path)["tokens"] for path in index.query("format == 'npz'").path])
    assert flat.dtype == np.uint16 and flat.tolist() == [id for row in expected for id in row]
    shard = index.query("format == 'lmdb'").iloc[3]
    with lmdb.open(str(output / shard.path), subdir=False, readonly=True, lock=False) as env, env.begin() as txn:
        assert int(txn.get(b"num_samples")) == shard.records
        assert np.frombuffer(txn.get(b"1"), "<u2").tolist() == expected[shard.first_record + 1]
    assert not run(tmp_path).jobs


def test_bytes_depend_on_neither_the_jobs_nor_the_place(tmp_path, model):
    write(tmp_path / "one/data.jsonl", jsonl(texts(200)))
    shutil.copytree(tmp_path / "one", tmp_path / "two", copy_function=shutil.copyfile)
    formats = ["npz", "lmdb", "mds", "litdata", "megatron", "parquet"]
    config = {"input": "data.jsonl", "tokenizer": model, "formats": formats, "shard_size": "20KB"}
    run(tmp_path / "one", config, "-j", "1")
    run(tmp_path / "two", {**config, "output": str(tmp_path / "elsewhere")}, "-j", "2")
    assert runs.digests(tmp_path / "one/results") == runs.digests(tmp_path / "elsewhere")
    for format in formats:
        assert ids(tmp_path / "elsewhere", format=format) == library_ids(model, texts(200))


def test_a_document_larger_than_a_shard_has_one_bos_and_one_eos(tmp_path, model):
    text = "\n".join(texts(300))
    write(tmp_path / "book.txt", text.encode())
    run(tmp_path, {"input": "book.txt", "tokenizer": model, "shard_size": "15KB", "bos": True})
    data, rows = shardsmith.open(tmp_path / "results"), ids(tmp_path / "results")
    flat = [id for row in rows for id in row]
    assert len(data.index) > 1 and (flat[0], flat[-1]) == (1, 2) and flat.count(1) == flat.count(2) == 1
    assert "".join(map(data.decode, range(len(data)))) == text
    assert data.manifest["splits"]["train"]["documents"] == 1


def test_odd_paths_and_an_output_inside_the_input(tmp_path, model):
    folder = tmp_path / 'my {data} it\'s "größer" $(touch x)'
    for number, text in enumerate(texts(10)):
        write(folder / f"{{file}} `{number}` $HOME;.txt", text.encode())
    write(folder / "ü {z}.jsonl.gz", gzip.compress(jsonl(texts(50, 1))))
    shutil.copy(model, tmp_path / "{a} 'model'.model")
    output = "-out put [1] 'é' $(touch x)"
    config = {"input": str(folder), "tokenizer": "../{a} 'model'.model", "output": output, "shard_size": "5KB"}
    runs.configure(tmp_path, config)
    arguments = [*runs.SHARDSMITH, "-j", "2", "../mine.yaml"]
    runs.command(folder, arguments)
    assert ids(folder / output) == library_ids(model, texts(10) + texts(50, 1))
    assert not runs.command(folder, arguments).jobs and not list(tmp_path.rglob("x"))


def test_a_configfile_replaces_the_example_and_config_overrides_it(tmp_path, model):
    write(tmp_path / "data.jsonl", jsonl(texts(5)))
    shutil.copy(runs.ROOT / "config.yaml", tmp_path)
    runs.configure(tmp_path, {"input": "data.jsonl", "tokenizer": model})
    runs.command(
        tmp_path, [*runs.SNAKEMAKE, "-j", "2", "--configfile", "mine.yaml", "--config", "eos=false", "output=o"]
    )
    config = runs.manifest(tmp_path / "o")["config"]
    assert (config["formats"], config["shard_size"]) == (["npz"], 128_000_000)
    assert ids(tmp_path / "o") == library_ids(model, texts(5), eos=False)


def test_thousands_of_small_files_make_few_jobs(tmp_path, model):
    documents = texts(5000, lines=1)
    for number, text in enumerate(documents):
        write(tmp_path / f"data/{number // 100:02d}/a-rather-long-name-{number:05d}.txt", text.encode())
    assert run(tmp_path, {"input": "data", "tokenizer": model}).jobs == {"encode": 1, "pack": 1, "index": 1}
    assert ids(tmp_path / "results") == library_ids(model, documents)


def test_skipped_records_are_counted_and_listed(tmp_path, model):
    lines, bad = jsonl(texts(200)).splitlines(keepends=True), [3, 120, 199]
    for number in bad:
        lines[number - 1] = b'{"text": "cut\n'
    write(tmp_path / "data/a.jsonl", b"".join(lines))
    write(tmp_path / "data/b.jsonl.gz", gzip.compress(b"".join(lines)))
    run(tmp_path, {"input": "data", "tokenizer": model, "shard_size": "15KB", "on_error": "skip"})
    rejected = [json.loads(line) for line in (tmp_path / "results/rejected.jsonl").read_text().splitlines()]
    assert [(own["file"], own["line"]) for own in rejected] == [
        (file, line) for file in ("data/a.jsonl", "data/b.jsonl.gz") for line in bad
    ]
    totals = runs.manifest(tmp_path / "results")["splits"]["train"]
    assert (totals["read"], totals["records"], totals["dropped"]) == (400, 394, {"invalid": 6})


@pytest.mark.parametrize("more", [{}, {"sequence_length": 8, "shuffle": True}])
def test_ids_are_counted_and_decoded_under_any_name(tmp_path, model, more):
    write(tmp_path / "data.jsonl", jsonl(texts(20)))
    columns = {"other": "position_ids" if more else "tokens", "ids": "input_ids"}
    config = {"input": "data.jsonl", "tokenizer": model, "formats": ["mds", "parquet"], "columns": columns}
    runs.run(tmp_path, config | more)
    for format in config["formats"]:
        data = shardsmith.open(tmp_path / "results", format=format)
        totals = data.manifest["splits"]["train"]
        assert totals["tokens"] + totals["padding"] == sum(len(record["ids"]) for record in data)
        assert any("ferry" in data.decode(number) for number in range(len(data)))
