"""What the cache does not hold and the jobs do not do twice: edited text, the ids of copies, and reading."""

import random
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from stage_runs import build, failure, put, texts, tokenized, totals

import runs
from shardsmith.engine import edits, excerpts, part_reader, sorted_runs
from shardsmith.report import drops
from shardsmith.steps.words import words

RESULTS = Path("results")
WORDS = "the of and with harbour fog ship évening light rope tide stone gull north wind café sail deck".split()
SHOUTING = """
import os
from dataclasses import dataclass

from shardsmith.extend import RecordStep, register


@register("shouting")
@dataclass(frozen=True)
class Shouting(RecordStep):
    edits_text = True

    def apply(self, blocks, context):
        for block in blocks:
            given = self.text(block).to_pylist()
            yield self.with_text(block, given if not os.path.exists("loud") else list(map(str.upper, given)), context)
"""


def page(seed, between="\n"):
    chance = random.Random(seed)
    return between.join(" ".join(chance.choices(WORDS, k=30)) + "." for _ in range(40))


def put_pages(name, seeds, between="\n"):
    put(name, [{"text": page(seed, between)} for seed in seeds])


def size(rule):
    return sum(path.stat().st_size for path in (RESULTS / ".shardsmith/cache" / rule).iterdir())


def test_edits_give_back_any_text():
    def edited(text):
        for _ in range(chance.choice([0, 1, 3, 10])):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(["", "", "é", "<email>"]) + text[at + chance.choice([0, 1, 9, 700]) :]
        return text

    chance = random.Random(0)
    old = ["", "", "gone", "a" * 5000, *map(page, range(200))]
    new = ["", "made", "", "a" * 3000 + "b", *map(edited, old[4:])]
    before, after = pa.array(["unseen", *old])[1:], pa.array(new)
    found = edits.between(before, after)
    assert found.nbytes < after.nbytes / 20 and edits.applied(before, found).to_pylist() == new
    assert edits.between(before, pa.array([text[::-1].upper() for text in old])) is None
    assert edits.between(before, pa.array([None, *old[1:]])) is None
    with pytest.raises(ValueError, match="beyond its text"):
        edits.applied(pa.array(["short"] * len(old)), found)


def test_cleaned_text_is_cached_as_its_edits_and_read_once_for_hashes_and_signatures(model, monkeypatch):
    put_pages("data/a.jsonl", range(30), "[1]\n\nMenu\n")
    readers, read = [], part_reader.read
    monkeypatch.setattr(part_reader, "read", lambda part, context: readers.append(part) or read(part, context))
    config = {"tokenizer": model, "filters": ["c4"], "validation": 0.2}
    build(**config, dedup="near")
    assert len(readers) == 2  # to filter, and to tokenize
    assert size("filtering") < Path("data/a.jsonl").stat().st_size / 10
    written = texts(), texts("validation")
    assert len(written[0] + written[1]) == 30 and not any("Menu" in text or "[1]" in text for text in written[0])

    signatures = [path.read_bytes() for path in RESULTS.glob(".shardsmith/cache/minhash/*.signatures")]
    assert "filtering" not in build(**config, dedup={"near": 0.5}) and len(readers) == 3
    assert [path.read_bytes() for path in RESULTS.glob(".shardsmith/cache/minhash/*.signatures")] == signatures
    assert (texts(), texts("validation")) == written


def test_edits_are_not_applied_to_another_text():
    put_pages("data/a.jsonl", range(5), "\n\n")
    Path("plugin.py").write_text(SHOUTING)
    config = {"plugins": "plugin.py", "steps": ["shouting", "c4"], "tokenizer": "none"}
    build(**config)
    Path("loud").touch()
    assert "needs `is_costly = True`" in failure(**config, formats=["jsonl"])


def test_of_copies_only_the_start_is_tokenized(model):
    def outcome():
        listed = drops.listed(RESULTS, runs.manifest(RESULTS), "duplicate", None)
        return runs.digests(RESULTS), totals(), totals("validation"), [found.origin for found in listed]

    pages = [page(seed % 20) + " more" * (seed >= 60) * (seed // 20) for seed in range(100)]
    put("data/a.jsonl", [{"text": text} for text in pages])
    config = {"tokenizer": model, "validation": 0.3}
    build(**config)
    whole, before = size("encode"), tokenized()
    build(**config, dedup="near")
    expected = outcome()
    assert tokenized() == before and totals()[1] + totals("validation")[1] == 20
    assert set(totals("validation")[2]) == {"duplicate", "near_duplicate"}

    shutil.rmtree(RESULTS)
    build(**config, dedup="near")
    assert outcome() == expected and size("encode") < 0.3 * whole
    build(tokenizer=model, dedup=True)
    assert [text.endswith(" more") for text in texts()] == [False] * 20 + [True] * 40
    build(tokenizer=model, dedup="near")
    build(tokenizer=model)
    assert len(texts()) == 100 and min(map(len, texts())) > 5000


def test_a_part_is_tokenized_again_only_if_a_copy_in_it_is_now_kept(model):
    def run():
        before = tokenized()
        build(tokenizer=model, dedup=True, shard_size="60KB")
        assert min(map(len, texts())) > 5000
        return len(tokenized().items() - before.items()), len(texts())

    put_pages("data/b.jsonl", range(8))
    put_pages("data/c.jsonl", range(4, 12))
    assert run() == (2, 12)
    put_pages("data/a.jsonl", [0, 11, *range(20, 26)])
    assert run() == (1, 18)
    Path("data/b.jsonl").unlink()
    assert run() == (1, 15)


def test_a_file_that_two_sources_read_keeps_its_ids(model):
    put_pages("data/a.jsonl", range(3))
    sources = [{"path": "data/a.jsonl", "split": split, "name": split} for split in ("train", "test")]
    put_pages("data/b.jsonl", [9])
    build(input=[*sources, {"path": "data/b.jsonl"}], tokenizer=model, dedup=True)
    assert len(texts("test")) == 3 and min(map(len, texts("test"))) > 5000


def test_words_have_the_same_hashes_alone_and_in_a_long_text():
    chance = random.Random(0)
    alphabets = "abzAZ09", "abzAZ09" * 5 + "éß"
    found = [
        "".join(chance.choices(chance.choice(alphabets), k=chance.choice([*range(1, 19), 64, 70]))) for _ in range(3000)
    ]
    text = "".join(word + chance.choice([*" @[`{/:\0\x7f’", " " * 70]) for word in found)
    alone = np.concatenate([words.of_texts(pa.array([word])).hashes for word in found])
    assert np.array_equal(words.of_text(text), alone)


@pytest.mark.parametrize("distinct", [1, 50, 5000, 2**64])
def test_equal_keys_keep_their_order(distinct):
    keys = np.random.default_rng(0).integers(distinct, size=3000, dtype=np.uint64)
    for some in keys, keys[:1], keys[:0]:
        assert np.array_equal(sorted_runs.stable_order(some), np.argsort(some, kind="stable"))


def test_shortened_copies_do_not_hide_that_documents_are_formatted(model):
    put("data/a.jsonl", [{"text": page(seed // 3)[:1500] + "</s>"} for seed in range(60)])
    assert "Most documents of a part spell a special token" in failure(tokenizer=model, dedup=True)


def test_an_excerpt_ends_with_one_ellipsis():
    (text,), _ = excerpts.shortened(pa.array(["a" * 1000]), np.ones(1, np.bool_))
    ids = np.zeros(excerpts.TOKENS, "<u2").tobytes()
    assert excerpts.text_of(ids, 2, lambda _: text.as_py()) == "a" * 600 + "…"
