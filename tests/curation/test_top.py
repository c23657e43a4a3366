"""The step `top`, and what the report shows of scores and domains."""

import html
import random
import re
from collections import Counter
from math import ceil, inf, nan
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from stage_runs import build, failure, lines, put, records, refusal, texts

import runs
from shardsmith.engine import scores

TOP = {"top": {"by": "q", "share": 0.5, "repeats": {"0.1": 3, 0.2: 2}}}
CODE = """
import numpy as np, pyarrow as pa

def twice(batch):
    batch = batch.take(np.repeat(np.arange(len(batch)), 2))
    texts = [f"{text} {'ab'[n % 2]}" for n, text in enumerate(batch["text"].to_pylist())]
    return batch.set_column(0, "text", pa.array(texts))

def forgetful(batch):
    return batch.select(["text", "q"])[1:]

def measure(batch):
    return batch.append_column("half", pa.array(batch["q"].to_numpy() / 2))
"""


def corpus(count=100):
    """Document n has the score n."""
    order = random.Random(0).sample(range(count), count)
    rows = [{"text": f"page {n}", "q": n, "url": f"https://www.Site{n // 30}.example:80/{n}"} for n in order]
    put("data/a.jsonl", rows)
    Path("code.py").write_text(CODE)
    return order


def uses(number):
    return 3 if number >= 90 else 2 if number >= 80 else int(number >= 50)


def totals(split):
    found = runs.manifest(Path("results"))["splits"][split]
    assert found["read"] + found.get("added", 0) == found["records"] + sum(found["dropped"].values())
    return found


def page():
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", Path("results/report.html").read_text())).split())


@pytest.mark.parametrize(("share", "slots"), [(0.07, 1), (0.5, 4), (0.95, 2)])
def test_the_rank_is_exact_with_ties_to_the_earlier_and_missing_scores_last(share, slots):
    draw = random.Random(share)
    choices = [None, nan, inf, -inf, 0.0, -0.0, 0.0, -0.0, 1.0, np.nextafter(1, 2), -1e-300]
    values = [draw.choice([*choices, draw.gauss(0, 9)]) for _ in range(300)]
    Path("data").mkdir()
    for start in range(0, 300, 60):
        table = pa.table({"n": range(start, start + 60), "q": values[start : start + 60]})
        pq.write_table(table, f"data/{start:03}.parquet")
    ran = build(slots, tokenizer="none", shard_size=1000, steps=[{"top": {"by": "q", "share": share}}])
    scored = [n for n, value in enumerate(values) if value is not None and value == value]
    ranked = sorted(scored, key=lambda n: -values[n]) + sorted(set(range(300)) - set(scored))
    assert [record["n"] for record in records()] == sorted(ranked[: round(300 * share)])
    assert ran["gather"] >= slots
    assert f"ranked last {300 - len(scored)} documents" in page()


def test_only_the_documents_that_reach_it_count_and_another_share_reuses_the_scores():
    corpus()
    build(tokenizer="none", steps=[{"where": "q < 25"}, {"top": {"by": "q", "share": 0.1}}])
    assert sorted(record["q"] for record in records()) == list(range(25 - ceil(2.5), 25))
    assert "gather" not in build(tokenizer="none", steps=[{"where": "q < 25"}, {"top": {"by": "q", "share": 0.2}}])
    assert len(records()) == 5
    assert "100 for `where`" in failure(tokenizer="none", steps=[{"where": "q < 0"}, TOP])


def test_repeats_outlast_dedup_and_stay_out_of_validation(model):
    order = corpus()
    build(tokenizer=model, steps=[TOP], dedup=True, validation=0.3, shuffle=False)
    train, held = ([int(text.split()[1]) for text in texts(split)] for split in ("train", "validation"))
    assert len(held) == len(set(held)) and max(held) >= 90
    assert Counter(train) == {n: uses(n) for n in range(50, 100) if n not in held}
    assert totals("train")["added"] == totals("train")["other"]["copies"] == len(train) - len(set(train))
    assert "added" not in totals("validation")
    assert lines() == [[order.index(n) + 1] for n in train]
    tiers = runs.manifest(Path("results"))["top"][0]["tiers"]
    assert [(tier["documents"], tier["lowest_score"]) for tier in tiers] == [(10, 90), (20, 80), (50, 50)]
    build(input="results", output="again", tokenizer=model, validation=0.2)


def test_a_shuffle_spreads_the_copies():
    corpus(1000)
    build(tokenizer="none", steps=[TOP], shuffle=True, shard_size="20KB")
    places = [place for place, record in enumerate(records()) if record["q"] >= 900]
    assert len(places) == 300
    assert min(np.bincount(np.array(places) // 200)) > 50


def test_a_mixture_counts_the_copies(model):
    corpus()
    build(tokenizer=model, steps=[TOP], token_budget=300)
    assert totals("train")["tokens"] == runs.manifest(Path("results"))["mixture"]["data"]["achieved"]
    assert totals("train")["added"] == 30


@pytest.mark.parametrize("before", [[], [{"transform": "code.py:forgetful"}]])
def test_the_repeats_of_two_steps_multiply(before):
    corpus()
    steps = [*before, *({"top": {"by": "q", "repeats": repeats}} for repeats in ({0.01: 3}, {0.02: 2}))]
    build(tokenizer="none", steps=steps)
    counts = Counter(record["q"] for record in records())
    assert {score: count for score, count in counts.items() if count > 1} == {99: 6, 98: 2}


def test_the_pieces_of_a_document_share_its_repeats():
    corpus()
    split = {"transform": "code.py:twice"}
    build(tokenizer="none", steps=[split, TOP, split])
    expected = {f"page {n} {first} {second}": uses(n) for n in range(50, 100) for first in "ab" for second in "ab"}
    assert Counter(record["text"] for record in records()) == expected
    assert totals("train")["read"] == 100
    assert "cannot tell which records" in failure(tokenizer="none", steps=[TOP, {"transform": "code.py:forgetful"}])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (0.1, "it needs a field and a share"),
        ({"by": "q"}, "it needs `share` or `repeats`"),
        ({"by": "q", "share": 10}, "share"),
        ({"by": "q", "share": 0.1, "repeats": {0.2: 2}}, "`share` keeps only 0.1"),
        ({"by": "text", "share": 0.1}, "it ranks by a number"),
        ({"by": "score", "share": 0.1}, "there is no field `score`"),
    ],
)
def test_mistakes_are_found_before_any_job(settings, message):
    corpus()
    assert message in refusal(tokenizer="none", steps=[{"top": settings}])


def test_the_report_shows_each_score_with_its_cuts_and_the_domains():
    order = corpus()
    steps = [{"transform": "code.py:measure"}, {"where": "10 <= q and url != ''"}, {"top": {"by": "q", "share": 0.5}}]
    build(4, tokenizer="none", steps=steps, shard_size=2000, validation=0.2)
    shown = page()
    assert "half, given by transform 100 records: from 0 to 49.5" in shown
    assert "q, cut by where 100 records" in shown and "10 <= q 10 90 90" in shown
    assert "q, cut by top 90 records: from 10 to 99" in shown and "the best 50% 55 45 50" in shown
    for label, number in ("outside 10 <= q", 9), ("within 10 <= q", 10), ("outside the best 50%", 54):
        assert f"Just {label} {number} data · data/a.jsonl, line {order.index(number) + 1} page {number} " in shown
    assert "site0.example top 20 · where 10 30 site1.example top 25 25 " in shown
    assert "This counts 55 of the 55 dropped records. Domain " in shown
    build(tokenizer="none", where="url != ''")
    assert "cut by" not in page() and "Domains" not in page()


def test_the_table_of_domains_says_which_drops_it_lacks():
    put("data/a.jsonl", [{"text": "word " * (n % 5 + 1), "url": f"http://h{n % 2}.example/"} for n in range(10)])
    steps = [{"length": {"min_words": 2}}, {"dedup": True}]
    build(tokenizer="none", steps=steps, columns=["text"])
    assert "Domains that" not in page() and "If the records have a field url , store it" in page()
    put("more/a.jsonl", [{"text": "a b c", "url": "http://h2.example/"}])
    build(input=["data", {"path": "more", "where": "url == ''"}], tokenizer="none", steps=steps, columns=["text"])
    assert "counts 1 of the 7 dropped records" in page() and "url : duplicate 4 · length:min_words 2. " in page()
    build(tokenizer="none", steps=steps, columns=["text", "url"])
    assert "counts 6 of the 6 dropped records. Domain " in page()
    assert "h0.example duplicate 2 · length:min_words 1 3 " in page()


@pytest.mark.parametrize("values", [[1e18] * 3, [-1.7e308, 0, 1.7e308], [0] * 9 + [1e-5, 1], [0.3], [1, 1 + 3e-16]])
def test_any_range_of_scores_can_be_drawn(values):
    put("data/a.jsonl", [{"q": float(value)} for value in values])
    build(tokenizer="none", steps=[{"top": {"by": "q", "share": 0.5}}])
    assert sum(map(int, re.findall(r"<title>(\d+) from", Path("results/report.html").read_text()))) == len(values)


def test_bins_are_bounded_and_do_not_depend_on_the_order_of_the_values():
    keys = scores.keys_of(np.random.default_rng(0).standard_cauchy(20_000))
    whole, merged = scores.Scores("q", "top"), []
    whole.add_bins(keys, np.ones(len(keys)), 0)
    for piece in np.array_split(np.sort(keys), 30):
        (part := scores.Scores("q", "top")).add_bins(piece, np.ones(len(piece)), 0)
        scores.merge(merged, [part])
    assert merged == [whole]
    assert 400 < len(whole.bins) <= 1024 and sum(whole.counts) == len(keys)
