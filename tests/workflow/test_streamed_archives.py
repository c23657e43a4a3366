"""A folder of archives is read as streams, and gives the shards that unpacked copies give."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random

import pytest
import zstandard

import runs
from runs import jsonl, run, texts, write
from shardsmith import sources
from shardsmith.engine.batches import Scheduling
from shardsmith.engine.job_context import JobContext
from shardsmith.pipeline import job_main
from shardsmith.sources.streams import streamed
from shardsmith.steps.read import parts


def as_csv(documents):
    out = io.StringIO()
    csv.writer(out).writerows([["text"], *([text] for text in documents)])
    return out.getvalue().encode()


@pytest.fixture
def config(tmp_path, model):
    write(tmp_path / "data/a.jsonl.zst", zstandard.compress(jsonl(texts(300, 1))))
    write(tmp_path / "data/b.csv.gz", gzip.compress(as_csv(texts(300, 2))))
    write(tmp_path / "data/c.json.bz2", bz2.compress(json.dumps([{"text": text} for text in texts(300, 3)]).encode()))
    write(tmp_path / "data/d.txt.xz", lzma.compress("\r\n\r\n".join(texts(300, 4)).encode("utf-16")))
    write(tmp_path / "data/e.jsonl.gz", gzip.compress(jsonl(texts(300, 5))))
    return {"input": "data", "documents": "paragraph", "tokenizer": model, "shard_size": "9KB", "dedup": True}


def test_streams_give_the_shards_of_unpacked_copies(tmp_path, config, model, monkeypatch):
    done = run(tmp_path, config)
    assert (done.jobs["scan"], done.jobs["split"]) == (5, 0)
    documents = [text for seed in range(1, 6) for text in texts(300, seed)]
    assert runs.ids(tmp_path / "results") == runs.library_ids(model, documents)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parts, "LARGEST_STREAMED_SHARE", 0)
    for _ in range(2):  # The parts are known once the first jobs have run.
        plan = runs.Plan(runs.validate({**config, "output": "copied"}), Scheduling(1))
        if not plan.input.unmeasured:
            plan.complete()
        for job in plan.jobs.by_id.values():
            context = JobContext(job.rule, job.name, "copied")
            if job.rule == "listing":
                context.save(job.file(), job.spec.items)
            elif job.rule not in ("index", "tokenizer"):
                job_main.run(context, job.spec)
    shards = [path.read_bytes() for path in (tmp_path / "results/train").glob("*/*")]
    assert len(shards) > 40
    assert sorted(shards) == sorted(path.read_bytes() for path in tmp_path.glob("copied/.shardsmith/waiting/*"))


def test_a_bad_line_in_a_later_part_is_named_and_a_new_archive_costs_only_itself(tmp_path, config):
    write(tmp_path / "data/e.jsonl.gz", gzip.compress(jsonl(texts(250, 5)) + b"{oops\n" + jsonl(texts(50, 6))))
    config["dedup"] = False
    assert "e.jsonl.gz, line 251" in run(tmp_path, config, ok=False).last_line
    (tmp_path / "data/e.jsonl.gz").unlink()
    run(tmp_path)
    cached = {path: path.stat().st_mtime_ns for path in tmp_path.glob("results/.shardsmith/cache/encode/*")}
    write(tmp_path / "data/f.jsonl.gz", gzip.compress(jsonl(texts(300, 6))))
    assert run(tmp_path).jobs == {"scan": 1, "sizes": 1, "encode": 1, "pack": 2, "index": 1}
    assert cached == {path: path.stat().st_mtime_ns for path in cached}


def test_ranges_in_order_take_one_pass_and_any_order_gives_the_right_bytes(monkeypatch):
    monkeypatch.setattr(streamed, "_MARGIN", 200)
    monkeypatch.setattr(streamed, "_START", 50)
    chance, passes = random.Random(0), []
    content = chance.randbytes(20_000)

    def text():
        passes.append(1)
        return (content[start : start + 70] for start in range(0, len(content), 70))

    stream = streamed.Streamed("a.gz", len(content), text, shard_size=1000)
    for start, stop in sources.byte_ranges(len(content), 1000):
        assert b"".join(stream.chunks(stop - 1, stop)) == content[stop - 1 : stop]
        assert b"".join(stream.chunks(start, stop)) == content[start:stop]
    assert len(passes) == 1
    for start, stop in (sorted(chance.sample(range(len(content)), 2)) for _ in range(50)):
        assert b"".join(stream.chunks(start, stop)) == content[start:stop]
