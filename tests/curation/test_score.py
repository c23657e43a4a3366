"""`score`, and `language` with a model, against fastText itself."""

import os
import random
import struct
from pathlib import Path

import fasttext_cases as cases
import numpy as np
import pytest
from fasttext_models import KINDS, WORDS, sentence
from stage_runs import build, failure, put, records, refusal, totals

import runs
import shardsmith
from shardsmith.core.errors import InputError

PLAIN = {"tokenizer": "none"}
MIXED = [f"{sentence(a, n, n)}\n{sentence(b, n, 3)}" for a in WORDS for b in WORDS for n in (1, 4)]
ODD = [
    *(
        "",
        " \n",
        "a",
        "</s>",
        "the </s> паром уходит",
        "die __label__eng_Latn Fähre __label__x um",
        "港\0を\tdie\r\vв\f",
    ),
    *("Fähre" * n for n in (5, 6, 400)),
    *("x" * n + " " + "x" * (n + 1) for n in (7, 15, 31, 32, 1023)),
    " ".join(MIXED * 5),
    "в " * 3000,
]


@pytest.fixture(scope="module")
def lid(tmp_path_factory):
    return cases.train(tmp_path_factory.mktemp("fasttext") / "lid.ftz", **KINDS["pruned"], epoch=30)


@pytest.mark.parametrize("kind", KINDS)
def test_probabilities_are_fasttexts(kind, tmp_path):
    path = cases.train(tmp_path / "model.bin", **KINDS[kind])
    model = cases.ours(path, tmp_path / "prepared")
    first = cases.probabilities(model, MIXED + ODD)
    assert np.ptp(first, axis=0).max() > 0.02
    cases.assert_agrees(path, model, MIXED + ODD)
    assert np.abs(cases.probabilities(model, (MIXED + ODD)[::-1])[::-1] - first).max() < 1e-12, "the cache matters"


def test_score_is_a_column_for_later_steps_and_the_model_is_prepared_once(lid):
    Path("lid.ftz").write_bytes(lid.read_bytes())
    put("data/a.jsonl", [{"text": text} for text in MIXED])
    expected = cases.theirs(lid, ["deu_Latn"], MIXED)[:, 0]

    def run(label, least):
        steps = [{"score": {"model": "lid.ftz", "label": label, "as": "german"}}, {"where": f"german > {least}"}]
        return build(steps=steps, **PLAIN)

    assert run("deu_Latn", 0.3)["prepare_classifier"] == 1
    assert 0 < len(records()) < len(MIXED)
    assert [one["german"] for one in records()] == pytest.approx(expected[expected > 0.3], abs=0.001)
    assert not {"prepare_classifier", "scoring"} & set(run("deu_Latn", 0.2))
    assert {"prepare_classifier", "scoring"} & set(run("__label__rus_Cyrl", 0.2)) == {"scoring"}
    os.utime("lid.ftz", (1, 1))
    assert {"prepare_classifier", "scoring"} <= set(run("__label__rus_Cyrl", 0.2))


def test_language_keeps_what_fasttext_would(lid):
    put("data/a.jsonl", [{"text": text} for text in MIXED])
    build(filters=[{"language": {"keep": "deu_Latn", "model": str(lid), "min_score": 0.9}}], **PLAIN)
    found = cases.theirs(lid, list(WORDS), MIXED)
    is_german, is_sure = found.argmax(axis=1) == 1, found[:, 1] >= 0.9
    assert [one["text"] for one in records()] == np.array(MIXED)[is_sure].tolist() != []
    assert totals()[2] == {"language:keep": (~is_german).sum(), "language:min_score": (is_german & ~is_sure).sum()}


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"score": {"label": "deu"}}, "Did you mean `deu_Latn`? Its labels: deu_Latn, eng_Latn, jpn_Jpan, rus_Cyrl."),
        ({"score": {}}, "needs a `label`"),
        ({"language": {"keep": ["en"]}}, "has no label `en`. Did you mean `eng_Latn`?"),
        ({"score": {"label": "deu_Latn", "as": "text"}}, "would replace the text in `text`"),
        ({"score": {"label": "deu_Latn", "as": "../a"}}, "Name the column with letters"),
        ({"score": {"like": "data"}}, "either `model` or `like`"),
        ({"score": {"model": "data/a.jsonl", "label": "a"}}, "data/a.jsonl: is not a fastText model"),
        ({"score": {"model": "data/b/c.bin", "label": "a"}}, "data/b/c.bin: no such file"),
        ({"score": {"model": None, "like": "nowhere"}}, "no data set or data file matches nowhere"),
        ({"score": {"model": None, "like": {"path": "data", "text": "body"}}}, "`body`"),
    ],
)
def test_mistakes_are_refused_before_any_job(lid, step, message):
    put("data/a.jsonl", [{"text": "One"}])
    assert message in refusal(steps=[{name: {"model": str(lid)} | given for name, given in step.items()}], **PLAIN)


def test_a_score_replaces_a_field_only_if_it_is_named(lid):
    step = {"model": str(lid), "label": "deu_Latn"}
    put("data/a.jsonl", [{"text": "One"}])
    assert "have a field `score` already" in refusal(steps=[{"score": step}] * 2, **PLAIN)
    put("data/a.jsonl", [{"text": "One", "score": 4}])
    assert "have a field `score` already" in refusal(steps=[{"score": step}], **PLAIN)
    build(steps=[{"score": step | {"as": "score"}}], **PLAIN)
    assert records()[0]["score"] <= 1.001


def test_damaged_and_unsupervised_models_are_clear_errors(lid, tmp_path):
    whole, path = lid.read_bytes(), tmp_path / "bad.bin"
    damaged = [whole[:size] for size in range(8, len(whole), 97)] + [whole[:-4] + struct.pack("<f", np.nan)]
    for number, content in enumerate(damaged):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"bad\.bin: is a damaged fastText model"):
            cases.ours(path, tmp_path / str(number))
    vectors = cases.library().train_unsupervised(str(lid.with_suffix(".txt")), dim=4, bucket=99, thread=12, verbose=0)
    vectors.save_model(str(path))
    with pytest.raises(InputError, match="holds word vectors"):
        cases.ours(path, tmp_path / "vectors")


def page(topic, seed):
    """One word in six tells the topic."""
    chance = random.Random(f"{topic}{seed}")
    return " ".join(f"{topic if chance.random() < 1 / 6 else 'any'}{chance.randrange(40)}" for _ in range(60))


def test_like_learns_the_liked_kind_and_stores_a_fasttext_model():
    put("good/a.jsonl", [{"text": page("ship", -n)} for n in range(1, 151)])
    pages = [page("ship" if n % 10 == 0 else "farm", n) for n in range(300)]
    put("data/train.jsonl", [{"text": text} for text in pages])
    put("data/test.jsonl", [{"text": page("secret", n)} for n in range(200)])
    config = {"steps": [{"score": {"like": "good", "as": "likeness", "sample": 200}}], "shard_size": "20KB", **PLAIN}
    build(**config)
    scores, stored = np.array([one["likeness"] for one in records()]), Path("results/classifiers/likeness.bin")
    assert scores[::10].min() > 0.5 > max(np.delete(scores, np.s_[::10]))
    assert scores == pytest.approx(cases.theirs(stored, ["like"], pages)[:, 0], abs=0.001)
    assert b"ship1\0" in (content := stored.read_bytes()) and b"secret1\0" not in content

    (facts,) = runs.manifest(Path("results"))["classifiers"]
    assert facts["liked"] == {"trained": 135, "held_out": 15, "right": 15}
    assert 150 < facts["corpus"]["trained"] < 175, "of 180, those of the liked kind are not trained against"
    assert f"{facts['corpus']['right']} of 20 right" in Path("results/report.html").read_text()

    build(4, **config | {"output": "again", "shard_size": "1MB"})
    assert Path("again/classifiers/likeness.bin").read_bytes() == content
    build(steps=[{"score": {"model": str(stored), "label": "like"}}], output="reused", **PLAIN)
    assert [one["score"] for one in shardsmith.open("reused")] == scores.tolist()


def test_like_reads_a_tokenized_data_set_and_warns_when_it_learns_nothing(model):
    put("good/a.jsonl", [{"text": page("farm", n)} for n in range(300)])
    put("data/a.jsonl", [{"text": page("farm", n)} for n in range(300, 600)])
    build(input="good", tokenizer=str(model), output="tokens")
    build(steps=[{"score": {"like": "tokens"}}], **PLAIN)
    assert runs.manifest(Path("results"))["classifiers"][0]["liked"]["trained"] == 270
    assert "so its score says little" in Path("results/report.html").read_text()


def test_like_needs_documents_on_both_sides():
    put("data/a.jsonl", [{"text": page("farm", n), "n": n} for n in range(30)])
    few = {"path": "data", "where": "n < 3"}
    assert "it names 3 distinct documents" in failure(steps=[{"score": {"like": few}}], **PLAIN)
    assert "has 0 distinct documents at this step" in failure(steps=[{"score": {"like": "data"}}], **PLAIN)


def test_examples_and_seen_sets_do_not_take_the_kind_of_the_corpus():
    put("good/a.jsonl", [{"text": page("ship", n)} for n in range(20)])
    put("more/a.dat", [{"text": page("ship", -n)} for n in range(1, 21)])
    put("seen/a.jsonl", [{"text": page("farm", 0)}])
    for n in range(30):
        runs.write(Path(f"data/{n}.html"), page("farm", n).encode())
    score = {"like": ["good", {"path": "more/a.dat", "kind": "jsonl"}]}
    build(kind="html", steps=[{"dedup": {"against": "seen"}}, {"score": score}], **PLAIN)
    liked = runs.manifest(Path("results"))["classifiers"][0]["liked"]
    assert (liked["trained"] + liked["held_out"], totals()[:2]) == (40, (30, 29))
