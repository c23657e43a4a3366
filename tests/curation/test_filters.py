import json
import os
import sys
from pathlib import Path
from pydoc_data.topics import topics
from random import Random

import numpy as np
import pytest
from curation_cases import as_records, dropped, prose
from stage_runs import build, failure, lines, put, records, refusal, texts, totals

import runs
from shardsmith.core.ragged import Ragged
from shardsmith.pipeline.config import validate
from shardsmith.steps.filters import rules
from shardsmith.steps.filters.heuristics import Heuristics

GOOD, SHORT, CODE = prose(0), prose(1, 3), prose(2) + "\nThe set is written as {1, 2} here."
ODDITIES = [
    *"\n\n\n#…•-{.",
    "\n\n",
    "...",
    "[1]",
    " [edit]",
    "\r\n",
    "\u2028",
    "Lorem ipsum",
    "JavaScript",
    "use cookies",
]
ODDITIES += ["don't", "U.S.", "渡し船。", "é", "\t", "\xa0", "http://a.example/b-c", "12km", '"', "x" * 1001]


def test_fineweb_drops_by_the_first_rule_and_removes_lines(model, tmp_path):
    noisy = prose(3).replace("\n", "\nMenu\nPlease enable JavaScript to see this.\n", 1)
    put("data/a.jsonl", as_records([GOOD, SHORT, "", noisy, CODE, "\n".join([GOOD] * 3)]))
    build(tokenizer=model, filters=["fineweb"])
    assert texts() == [GOOD, prose(3)]
    reasons = "empty", "gopher_quality:min_words", "c4:drop_curly_bracket", "gopher_repetition:max_duplicate_lines"
    assert totals() == (6, 2, dict.fromkeys(reasons, 1))
    assert dropped(tmp_path, "gopher_quality") == ["data/a.jsonl, line 2\tgopher_quality:min_words"]
    assert dropped(tmp_path, "empty") == ["data/a.jsonl, line 3\tempty"]
    assert "The reasons are: c4:drop_curly_bracket, empty" in dropped(tmp_path, "where", ok=False)[-1]
    page = Path("results/report.html").read_text()
    assert "measured 39, and should be at least 50" in page and SHORT[:40] in page and 'id="funnel"' in page


def test_thresholds_sources_and_the_cache(model):
    put("a.jsonl", as_records([GOOD, SHORT]))
    put("b.jsonl", as_records([SHORT]))
    config = {"input": ["a.jsonl", {"path": "b.jsonl", "filters": []}], "tokenizer": model}
    assert build(**config, filters=["gopher_quality"])["filtering"] == 1 and texts() == [GOOD, SHORT]
    assert "filtering" not in build(**config, filters=["gopher_quality"], eos=False)
    build(
        **config,
        filters=[{"gopher_quality": {"min_words": 20, "min_stop_words": None}}, {"length": {"max_chars": 500}}],
    )
    assert texts() == [SHORT, SHORT] and totals()[2] == {"length:max_chars": 1}


def test_every_drop_is_listed_across_parts_and_splits(model, tmp_path):
    put("data/a.jsonl", [{"text": prose(n, 3 if n % 3 else 12), "score": n % 5} for n in range(90)])
    build(tokenizer=model, filters="fineweb", where="score > 0", shard_size="9KB", validation=0.3, shuffle=True)
    for reason, numbers in ("where", range(0, 90, 5)), ("gopher_quality", [n for n in range(90) if n % 3 and n % 5]):
        assert [line.split("\t")[0] for line in dropped(tmp_path, reason)] == [
            f"data/a.jsonl, line {n + 1}" for n in numbers
        ]


def test_records_without_a_tokenizer():
    put("data/a.jsonl", [{"body": GOOD + "\nMenu", "id": 1}, {"body": None, "id": 2}, {"body": SHORT, "id": 3}])
    assert "the fields present are: body, id" in refusal(tokenizer="none", filters=["c4"])
    build(tokenizer="none", text="body", filters=["c4"])
    assert records() == [{"body": GOOD, "id": 1}]


def test_language(model):
    german = "Die Fähre legt um neun Uhr ab und kehrt vor der Dämmerung zurück, wenn der Nebel sie nicht aufhält."
    english = "The ferry leaves at nine and returns before dusk, unless the fog keeps it in the harbour all day."
    put("data/a.jsonl", as_records([german, english, "渡し船は九時に出て、夕方までに戻ります。" * 200]))
    assert "Did you mean `de`?" in refusal(tokenizer=model, filters=[{"language": {"keep": ["DE"]}}])
    build(tokenizer=model, filters=[{"language": {"keep": ["en", "de"]}}])
    assert texts() == [german, english] and totals()[2] == {"language:keep": 1}


def test_language_keeps_short_plain_texts():
    english = [
        "The ferry leaves at nine and returns before dusk.",
        "Please send me a copy of the report by Monday.",
        "President signs new budget bill on Friday.",
        "Police said a man was seen near a local bank.",
        "I do not know if I can come to dinner tonight.",
        "Prices rose again in March, officials said.",
    ]
    others = [
        "Die Fähre legt um neun Uhr ab und kehrt zurück.",
        "De veerboot vertrekt om negen uur uit de haven.",
        "Le bac part à neuf heures et revient le soir.",
        "El barco sale a las nueve y vuelve por la tarde.",
        "x7 0f3a-99 qz 4471.2 kk",
    ]
    put("data/a.jsonl", as_records(english + others))
    build(tokenizer="none", filters=[{"language": {"keep": ["en"]}}])
    assert lines() == [[number + 1] for number in range(len(english))]


def test_the_run_says_when_most_of_a_source_is_dropped(model, capsys):
    put("data/a.jsonl", as_records([SHORT, CODE]))
    assert "These rules are for English prose" in failure(tokenizer=model, filters=["fineweb"])
    put("data/a.jsonl", as_records([SHORT, CODE, GOOD]))
    build(tokenizer=model, filters=["fineweb"])
    assert "The filters dropped 66.7% of data" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"filters": ["finweb"]}, "Did you mean `fineweb`?"),
        ({"filters": ["fineweb", "c4"]}, "It is part of `fineweb`"),
        ({"filters": [{"length": {}}]}, "needs a bound"),
        ({"filters": [{"gopher_quality": {"min_words": 10, "max_words": 5}}]}, "nothing would be kept"),
        ({"dedup": "nearly"}, "true, false, near"),
        ({"dedup": {"near": 80}}, "less than or equal to 1"),
    ],
)
def test_mistakes_in_the_config(keys, problem):
    assert problem in refusal(tokenizer="a/b", **keys)


def test_c4_is_refused_for_examples(model):
    put("data/a.jsonl", [{"q": "Why?", "a": GOOD}])
    assert "cannot do in a fine-tuning example" in refusal(tokenizer=model, filters=["c4"], prompt="q", completion="a")


@pytest.mark.parametrize("keys", [{"filters": ["c4"]}, {"dedup": "near"}, {"decontaminate": "data"}])
def test_without_a_compiler(model, monkeypatch, keys):
    put("data/a.jsonl", as_records([GOOD]))
    for name in "steps.filters._rules", "steps.words._words":
        monkeypatch.setitem(sys.modules, f"shardsmith.{name}", None)
    assert "without a C compiler" in refusal(tokenizer=model, **keys)


def odd_documents():
    """Real prose, and made-up prose with what the rules look for."""
    chance = Random(0)
    yield from (text[:3000] for text in topics.values())
    for seed in range(400):
        words = prose(seed, chance.choice([2, 6, 12])).split(" ")
        for oddity in chance.sample(ODDITIES, 3):
            for _ in range(chance.choice([0, 1, 3, 20])):
                words[chance.randrange(len(words))] += oddity
        start = chance.randrange(len(words))
        yield " ".join(words + words[start : start + chance.choice([0, 2, 4, 12, 40])] * chance.choice([1, 1, 8]))


def verdicts(documents, names):
    config = validate({"input": ".", "tokenizer": "none", "filters": names})
    stage, given = Heuristics("", {own.name: own.settings for own in config.filters}), Ragged.from_strings(documents)
    failed, _, _, content, offsets = (judge := stage.judge()).judge(given.values, given.offsets)
    kept = Ragged(content, offsets).to_strings() if judge.cleans else documents
    reasons = [rule.reason.partition(":")[0] for rule in rules.of(stage.filters)]
    return [(None, text) if rule < 0 else (reasons[rule], None) for rule, text in zip(failed, kept, strict=True)]


def test_datatrove_with_our_word_splitter_gives_the_same_verdicts_and_texts(tmp_path):
    python = Path(os.environ.get("SHARDSMITH_PEERS", "missing"), "datatrove/bin/python")
    runs.require(python.exists(), "The environment of the peers")
    # Where a tenth of a text is in a script without spaces, our c4 counts its words and full stops, unlike datatrove's.
    documents = [text for text in odd_documents() if 10 * len("渡し船。") * text.count("渡し船。") < len(text)]
    names = ["gopher_repetition", "gopher_quality", "c4", "fineweb_quality"]
    put("texts.jsonl", as_records(documents))
    fineweb = {name: {"filter_no_terminal_punct": False} if name == "c4" else {} for name in names}
    options = "--splitter", runs.ROOT / "scripts", "--filters", json.dumps([fineweb, *({name: {}} for name in names)])
    runs.command(
        tmp_path, [python, runs.ROOT / "benchmarks/peers/datatrove_filters.py", "texts.jsonl", "out.json", *options]
    )
    for name, theirs in zip(["fineweb", *names], json.loads(Path("out.json").read_text()), strict=True):
        assert verdicts(documents, [name]) == [(reason and reason.partition(":")[0], text) for reason, text in theirs]
        assert 0.02 < np.mean([reason is None for reason, _ in theirs]) < 0.98
