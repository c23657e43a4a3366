"""`init --recipe`, from small crawls to tokens. Only the models that would be fetched are swapped for tiny ones."""

import argparse
import re
from pathlib import Path
from random import Random

import fasttext_cases
import pytest
import yaml
from curation_cases import changed, prose
from stage_runs import build, put, texts, totals

import runs
from shardsmith import ShardsmithError
from shardsmith.cli.commands import init
from warc_cases import crawl, page

GERMAN = """Fähre verlässt Hafen größten Morgen Brücke Wasser Fenster Straße Garten Schule Kinder Winter Sommer Bäcker
Markt Regen Mühle Abend Stadt Wiese Zeitung Gemeinde Bahnhof Freunde warten fahren kommen gehen sehen bleiben öffnet
heute später langsam früher wieder immer niemand zusammen""".split()


def german(seed):
    chance = Random(seed)
    halves = [" ".join(chance.choices(GERMAN, k=6)) for _ in range(24)]
    return "\n".join(f"Die {a} und der {b}." for a, b in zip(halves[::2], halves[1::2], strict=True))


def english(seed):
    return prose(seed).replace(" with ", " with the ", 1).replace(" the ", " to the ", 1)


def write_crawl(documents):
    pages = {f"https://site{number}.example/a": page(text) for number, text in enumerate(documents)}
    runs.write(Path("data/a.warc.gz"), crawl(pages))


def proposed(*arguments):
    init.main(argparse.ArgumentParser(), ["data", "--force", *arguments])
    return yaml.safe_load(Path("config.yaml").read_text())


def step(config, name):
    return next(item[name] for item in config["steps"] if isinstance(item, dict) and name in item)


def lines(documents):
    return [[line for line in text.splitlines() if line] for text in documents]


def test_fineweb_runs_as_it_is_written(tmp_path):
    good = [english(seed) for seed in range(20)]
    private = good[0] + "\nWrite to anna@post.org and ask the office about it."
    write_crawl(
        [private, *good[1:], german(0), "This page is far too short to be kept.", changed(good[1], [30]), good[2]]
    )
    proposed("--recipe", "fineweb")
    # The user takes up the offer of a block list.
    Path("domains.txt").write_text("site19.example\n")
    Path("config.yaml").write_text(Path("config.yaml").read_text().replace("# - urls", "- urls"))
    runs.command(tmp_path, [*runs.SHARDSMITH, "-j", "2"])
    assert lines(texts()) == lines([private.replace("anna@post.org", "email@example.com"), *good[1:19]])
    reasons = {reason.partition(":")[0] for reason in totals()[2]}
    assert reasons == {"urls", "language", "gopher_repetition", "near_duplicate", "duplicate"}


def test_fineweb2_keeps_its_language(tmp_path, model):
    good = [german(seed) for seed in range(10)]
    write_crawl(
        [*good, "The ferry leaves the harbour at nine and nobody waits for it.", changed(good[0], [30]), "Die Fähre."]
    )
    config = proposed("--recipe", "fineweb2", "--language", "deu_Latn")
    assert step(config, "language") == {"keep": ["deu_Latn"], "model": "cis-lmu/glotlid/model.bin", "min_score": 0.821}
    step(config, "language")["model"] = str(fasttext_cases.train(tmp_path / "lid.bin", epoch=60, lr=1))
    build(**config | {"tokenizer": model})
    assert lines(texts()) == lines(good) and totals()[2]["near_duplicate"] == 1


def test_dclm_cuts_shared_lines_and_then_by_the_score(tmp_path, model):
    good, poor = [english(seed) for seed in range(10)], [english(seed) for seed in range(10, 20)]
    labelled = [
        f"__label__{label} {' '.join(text.split())}" for label, side in [("hq", good), ("cc", poor)] for text in side
    ]
    fasttext_cases.train(tmp_path / "quality.bin", lines=labelled, epoch=400, lr=1)
    write_crawl([f"{text}\nSubscribe to the newsletter of this paper today." for text in good + poor])
    config = proposed("--recipe", "dclm")
    step(config, "score")["model"] = "quality.bin"
    build(**config | {"tokenizer": model})
    assert lines(texts()) == lines(good) and totals()[2] == {"where": 10}


def test_text_gets_no_steps_for_pages():
    put("data/a.jsonl", [{"text": english(seed)} for seed in range(5)])
    assert next(iter(proposed("--recipe", "fineweb")["steps"][0])) == "language"


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["fineweb2"], "--language deu_Latn"),
        (["fineweb2", "--language", "de"], "Did you mean `deu_Latn`?"),
        (["dclm", "--language", "deu_Latn"], "use --recipe fineweb2"),
        (["fineweb"], "holds examples"),
    ],
)
def test_what_no_recipe_fits_is_an_error(arguments, problem):
    put("data/a.jsonl", [{"instruction": "Add.", "input": "1 + 1", "output": "2"}])
    with pytest.raises(ShardsmithError, match=re.escape(problem)):
        proposed("--recipe", *arguments)
    assert not Path("config.yaml").exists()
