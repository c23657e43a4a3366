"""What a costly step stores, and how its work is shared among the cores."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from stage_runs import build, failure, put, records, totals

import runs
from shardsmith.report import drops

CODE = """
import pyarrow as pa
import pyarrow.compute as pc


def score(batch):
    print(len(batch), file=open("calls", "a"))
    batch = batch.append_column("batch_size", pa.array([len(batch)] * len(batch), pa.int32()))
    return batch.filter(pc.not_equal(pc.bit_wise_and(batch["number"], 7), 0))


def mirror(batch):
    edited = pc.if_else(pc.equal(batch["number"], 9), pc.utf8_reverse(batch["text"]), batch["text"])
    return batch.set_column(0, "text", edited).sort_by([("number", "descending")])
"""
PLUGIN = """
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shardsmith.extend import RecordStep, Resources, register


@register("gathering")
@dataclass(frozen=True)
class Gathering(RecordStep):
    is_costly = True

    def apply(self, blocks, context):
        if held := list(blocks):
            yield pa.concat_batches(held)


@register("heavy")
@dataclass(frozen=True)
class Heavy(RecordStep):
    resources: Resources = Resources(threads=2)

    def apply(self, blocks, context):
        return iter(blocks)


@register("fickle")
@dataclass(frozen=True)
class Fickle(RecordStep):
    def apply(self, blocks, context):
        for block in blocks:
            yield context.keep_only(block, np.random.default_rng().random(len(block)) < 0.5, "fickle")
"""
PAGES = [{"text": text, "number": number} for number, text in enumerate(runs.texts(400, lines=40))]
KEPT = [page for page in PAGES if page["number"] % 8]


@pytest.fixture(autouse=True)
def files():
    put("data/a.jsonl", PAGES)
    Path("mine.py").write_text(CODE)


def cached_share(*rules):
    """The size of these rules' results, as a share of the input's."""
    found = (path for rule in rules for path in Path("results/.shardsmith/cache", rule).iterdir())
    return sum(path.stat().st_size for path in found) / len(json.dumps(PAGES, ensure_ascii=False).encode())


def pages():
    return [{name: record[name] for name in ("text", "number")} for record in records()]


def compress():
    Path("data/a.jsonl.gz").write_bytes(gzip.compress(Path("data/a.jsonl").read_bytes()))
    Path("data/a.jsonl").unlink()


def test_steps_that_add_a_column_or_drop_records_do_not_store_the_text(model):
    steps = [{"length": {"min_chars": 120}}, {"transform": "mine.py:score"}]
    build(steps=steps, tokenizer=model, keep=["text", "number"])
    assert pages() == [page for page in KEPT if len(page["text"]) >= 120] != KEPT
    assert cached_share("filtering", "transform") < 0.1
    Path("calls").unlink()
    assert build(steps=steps, tokenizer=model, keep=["text", "number"], formats=["mds"]).keys() == {"pack", "index"}
    assert not Path("calls").exists()


def test_compressed_input_is_stored_once_and_an_edit_only_with_its_batch():
    compress()
    build(1, steps=[{"transform": "mine.py:score"}, {"transform": "mine.py:mirror"}], tokenizer="none")
    edited = [page | {"text": page["text"][::-1]} if page["number"] == 9 else page for page in KEPT]
    assert sorted(pages(), key=lambda page: page["number"]) == edited != pages()
    assert 0.8 < cached_share("transform") < 1.1


@pytest.mark.parametrize("is_compressed", [False, True])
def test_one_part_is_shared_among_all_cores_and_no_result_depends_on_their_number(model, is_compressed):
    def results():
        stored = json.loads(Path("results/manifest.json").read_text())
        listed = [found.origin for found in drops.listed(Path("results"), stored, "transform", None)]
        return runs.digests(Path("results")), listed

    if is_compressed:
        compress()
    steps = [{"where": "number != 3"}, {"transform": {"call": "mine.py:score", "adds": {"batch_size": "int32"}}}]
    config = {"steps": steps, "tokenizer": model, "keep": ["number", "batch_size"], "formats": ["parquet", "mds"]}
    assert build(1, **config)["transform"] == 1
    assert not build(8, **config)
    expected = results()
    shutil.rmtree("results")
    Path("calls").unlink()
    assert build(8, **config)["transform"] == 8 + is_compressed
    assert results() == expected and totals() == (400, 349, {"where": 1, "transform": 50})
    assert not build(3, **config)
    assert "transform" not in build(2, **config, dedup=True)
    assert sum(map(int, Path("calls").read_text().split())) == 399


def test_any_step_may_declare_resources_and_changing_them_redoes_nothing():
    Path("plugin.py").write_text(PLUGIN)
    config = {"plugins": "plugin.py", "tokenizer": "none"}
    assert build(6, **config, steps=["heavy"])["process"] == 3
    config["steps"] = [{"heavy": {"resources": {"gpu": 1}}}]
    assert build(6, **config).keys() == {"index"}
    runs.configure(Path(), config | {"input": "data", "formats": ["parquet"]})
    declared = {(job.rule, *job.resources.declared.items()) for job in runs.plan(Path()).jobs.by_id.values()}
    assert ("process", ("gpu", 1)) in declared and ("pack",) in declared
    assert "at least 1" in failure(**config | {"steps": [{"heavy": {"resources": {"threads": 0}}}]})


def test_a_step_may_hold_records_back_but_a_cheap_one_must_not_vary():
    Path("plugin.py").write_text(PLUGIN)
    assert build(3, plugins="plugin.py", steps=["gathering"], tokenizer="none")["process"] == 3
    assert pages() == PAGES
    message = failure(plugins="plugin.py", steps=["fickle", {"transform": "mine.py:score"}], tokenizer="none")
    assert "needs `is_costly = True`" in message


def test_planning_scores_few_records_for_a_transform_after_a_selective_cut():
    Path("pair.py").write_text(
        "def score(batch):\n"
        "    with open('scored', 'a') as file:\n"
        "        file.write('.' * len(batch))\n"
        "    return batch.append_column('score', batch['n'])\n"
        "def label(batch):\n"
        "    return batch.append_column('label', batch['score'].cast('string'))\n"
    )
    put("data/a.jsonl", [{"text": "fog", "n": n} for n in range(5000)])
    steps = [{"transform": "pair.py:score"}, {"where": "score == 4999"}, {"transform": "pair.py:label"}]
    build(steps=steps, tokenizer="none")
    assert len(Path("scored").read_text()) <= 5000 + 1000
    assert records() == [{"text": "fog", "n": 4999, "score": 4999, "label": "4999"}]
