"""The step `extract`, and its place in a run that reads WARC."""

import gzip
import random
import sys
from pathlib import Path

import pytest
import yaml
from layout_cases import wet
from resiliparse.parse.html import HTMLTree
from stage_runs import build, failure, lines, put, records, refusal, texts, totals

import runs
from shardsmith.cli.survey.proposal import propose
from shardsmith.pipeline.config import validate
from shardsmith.pipeline.planning import Plan
from shardsmith.steps.extract import depth, step
from warc_cases import DATE, crawl, page

TEXTS = [f"Story {n} is about a miller who ground the corn of the whole valley. " * 5 + "The end." for n in range(40)]
PAGES = {f"https://example.org/{n}": page(text) for n, text in enumerate(TEXTS)}


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored_texts():
    return [record["text"] for record in records()]


def planned(**config):
    steps = Plan(validate({"input": "data", "tokenizer": "none", "formats": ["parquet"], **config})).describe_steps()
    return [line.split(":")[0] + line[line.find(" (for") :] * (" (for" in line) for line in steps]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.warc.gz", crawl(PAGES)),
        ("download", crawl(PAGES, packed=False)),
        ("whole.warc.gz", gzip.compress(crawl(PAGES, packed=False))),
    ],
    ids=["members", "first bytes", "whole"],
)
def test_a_warc_gives_main_texts_with_url_and_date(name, content):
    runs.write(Path("data", name), content)
    build(tokenizer="none", shard_size=30_000)
    assert records() == [{"text": text, "url": url, "date": DATE} for url, text in zip(PAGES, TEXTS, strict=True)]
    assert lines() == [[3 + 3 * n] for n in range(40)]
    other = runs.manifest(Path("results"))["splits"]["train"]["other"]
    assert other == {"warc_metadata": 40, "warc_request": 40, "warc_warcinfo": 1}


@pytest.mark.parametrize("library", ["resiliparse", "trafilatura"])
def test_pages_are_dropped_by_size_depth_and_lack_of_text_but_not_as_repeats(library):
    nested = ["<html><body>" + "<div>" * (levels - 3) + f"<p>{TEXTS[0]}</p>" for levels in (30, 31, 15_000)]
    put("data/a.jsonl", [{"text": html} for html in [*[page(TEXTS[0])] * 5, *nested, "<br>" * 30_000, "<img>"]])
    build(tokenizer="none", steps=[{"extract": {"library": library, "max_bytes": 100_000, "max_depth": 30}}])
    assert stored_texts() == [TEXTS[0]] * 6
    assert totals() == (10, 6, {"extract:max_bytes": 1, "extract:max_depth": 2, "extract:no_text": 1})


@pytest.mark.parametrize("library", ["resiliparse", "trafilatura"])
def test_plain_text_beside_pages_stays_as_it_is(library):
    plain = "Ask Jo <jo@example.com>.\n\nIf a <b and c> d,\n    use vector<int> &amp; stop."
    put("data/a.jsonl", [{"text": text} for text in (plain, page(TEXTS[0]))])
    build(tokenizer="none", steps=[{"extract": library}])
    assert stored_texts() == [plain, TEXTS[0]]


def test_sources_with_other_fields_are_told_which_they_share():
    runs.write(Path("data/a.warc.gz"), crawl(PAGES))
    put("books/a.jsonl", [{"text": "A book.", "url": "", "title": "A"}])
    config = {"input": ["books", "data"], "tokenizer": "none", "where": "len(text) > 1"}
    message = refusal(**config)
    assert "a.warc.gz: lacks the field `title` of the first source" in message and "`columns: [text, url]`" in message
    put("books/a.jsonl", [{"text": "A book."}])
    assert "has a field `url` that is not in the first source" in refusal(**config)


@pytest.mark.parametrize("markup", ["<span>", "<span></b>", "<font size={}></p>"])
def test_a_deep_page_is_not_parsed_to_its_end(markup):
    html = page("é").encode() + "".join(map(markup.format, range(50_000))).encode()
    assert depth.parsed(html[:20_000] + b"\xff is never decoded" + html[20_000:], 256) is None


def test_the_count_of_open_tags_hides_no_deep_page():
    names = "div span b a p li ul table td tr svg path select option br script h1 dd button form".split()
    pieces = [*(f"<{name}>" for name in names), *(f"</{name}>" for name in names), "<!--", "-->", "é", "<", "<div/>"]
    chance, deep = random.Random(0), 0
    for _ in range(1500):
        html = "".join(chance.choices(pieces, k=chance.randrange(1, 7))) * 40
        is_deep = bool(HTMLTree.parse(html).document.query_selector("*>" * 30 + "*"))
        assert (depth.parsed(html.encode(), 30) is None) == is_deep, html[: len(html) // 40]
        deep += is_deep
    assert 300 < deep < 1200
    assert depth.parsed("<p>é".encode() * 5000, 256).body.text == "é" * 5000


def test_only_a_warc_source_without_the_step_gets_it_in_front():
    runs.write(Path("data/a.warc.gz"), crawl(PAGES))
    put("books/a.jsonl", [{"text": "A book.", "url": "", "date": ""}])
    assert planned(steps=["c4"])[:2] == ["extract", "c4"]
    assert planned(steps=[{"language": "en"}])[:2] == ["extract", "language"]
    runs.write(Path("blocked.txt"), b"example.com\n")
    assert planned(steps=[urls := {"urls": {"block": ["blocked.txt"]}}, "c4", urls])[:3] == ["urls", "extract", "c4"]
    assert planned(steps=[{"where": "url != ''"}, "extract"])[:2] == ["where", "extract"]
    assert planned(input=["books", "data"], dedup=True)[0] == "extract (for data)"


def test_only_another_version_of_the_library_extracts_again(monkeypatch):
    runs.write(Path("data/a.warc.gz"), crawl(PAGES))
    config = {"tokenizer": {"train": "byte-bpe", "vocab_size": 280}}
    assert build(**config)["extract"] == 1
    assert build(**config, keep=["url"], steps=[{"where": "date > '2020'"}])["extract"] == 0
    assert [record["url"] for record in records()] == list(PAGES)
    monkeypatch.setattr(step, "version", lambda name: "99")
    assert build(**config)["extract"] == 1


def test_wet_is_not_extracted_whatever_its_name_and_shares_no_source_with_warc():
    runs.write(Path("data/a.warc.gz"), wet(["a <b> c"]))
    build(tokenizer="none")
    assert stored_texts() == ["a <b> c"]
    runs.write(Path("data/b.warc.gz"), crawl(PAGES))
    assert "a source of their own, with `kind: warc`" in failure(tokenizer="none")
    runs.write(Path("data/0.warc.gz"), crawl(PAGES))
    assert "a.warc.gz: is WET" in failure(tokenizer="none")


def test_a_missing_extra_is_named(monkeypatch):
    put("data/a.jsonl", [{"text": "<p>"}])
    monkeypatch.setitem(sys.modules, "trafilatura", None)
    assert "pip install '.[web]'" in refusal(tokenizer="none", steps=[{"extract": "trafilatura"}])


@pytest.mark.parametrize("others", [{}, {"notes.txt": b"Some <b> notes.\n" * 200}, {"a.warc.gz": crawl(PAGES)}])
def test_init_extracts_pages_and_leaves_out_their_scripts(others):
    french = "Le café du village est fermé depuis l'été dernier."
    files = {f"{n}.html": page(text).encode() for n, text in enumerate(TEXTS[:9])} | others
    files |= {"old.HTM": page(french, '<meta charset="latin1">').encode("cp1252"), "site.js": b"track()\n" * 900}
    for name, content in files.items():
        runs.write(Path("data", name), content)
    build(**yaml.safe_load(propose("data", Path("config.yaml"))))
    extra = ["Some <b> notes."] * 200 * ("notes.txt" in others) + TEXTS * ("a.warc.gz" in others)
    assert sorted(texts()) == sorted([*TEXTS[:9], french, *extra])
