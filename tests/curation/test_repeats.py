"""`dedup_lines` and `dedup_substrings`, against plain references."""

import gc
import html
import re
import shutil
from collections import Counter
from pathlib import Path
from random import Random

import pyarrow as pa
import pytest
import stage_runs
from stage_runs import put, records, refusal, totals

import runs
from shardsmith.engine import fields
from shardsmith.steps.dedup_substrings import stretches
from shardsmith.steps.repeats import runs as key_runs
from shardsmith.steps.repeats import step


@pytest.fixture(autouse=True)
def small_runs(tmp_path, monkeypatch):
    """Small inputs then have several runs, ranges and buckets."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(key_runs, "RUN_BYTES", 8000)
    monkeypatch.setattr(step, "PARTS_PER_JOB", 2)
    monkeypatch.setattr(stretches, "_WINDOWS_AT_ONCE", 1000)
    monkeypatch.setattr(stretches, "_OPEN_FILES", 2)


def build(**config):
    return stage_runs.build(tokenizer="none", **config)


def cut(texts, *steps, files=1, **config):
    for number in range(files):
        share = texts[len(texts) * number // files : len(texts) * (number + 1) // files]
        put(f"data/{number}.jsonl", [{"text": text} for text in share])
    build(steps=list(steps), **config)
    return [record["text"] for record in records()]


def prose(chance, size, letters="abcdefghij éü語誌😀"):
    return "".join(chance.choices(letters, k=size))


def removed_bytes(name):
    return runs.manifest(Path("results"))["splits"]["train"]["other"][f"{name}_bytes"]


def test_a_cut_line_leaves_no_blank_run_and_no_dangling_end():
    cases = {
        "X\n\n  a": "  a",
        "b\r\n\r\nX\r\n": "b",
        "c\n\nX\n\nd\n": "c\n\nd\n",
        "e\nX\n\nY\nf": "e\n\nf",
        "g\n\n \u00a0X\u3000\nh\nY\ni": "g\n\nh\ni",
        "j\nj\nj\n\u00a0\n\n\nk": "j\nj\nj\n\u00a0\n\n\nk",
        "l\n\u00a0\nm\nZ": "l\n\u00a0\nm\nZ",
        "n\n\u00a0\nZ": "n\n\u00a0\nZ",
        "\nY\n\nX\n": None,
    }
    assert cut(list(cases), {"dedup_lines": 3}) == list(filter(None, cases.values()))
    assert totals() == (9, 8, {"dedup_lines": 1})
    assert removed_bytes("dedup_lines") == sum(len(a.encode()) - len((b or "").encode()) for a, b in cases.items())


def test_lines_equal_a_plain_count():
    chance = Random(1)
    pool = [prose(chance, chance.randrange(1, 40)).strip() or "a" for _ in range(1500)]
    texts = ["\n".join(chance.choices(pool, k=chance.randrange(1, 12))) for _ in range(1200)]
    counts = Counter(line for text in texts for line in set(text.split("\n")))
    left = ["\n".join(line for line in text.split("\n") if counts[line] < 5) for text in texts]
    assert cut(texts, "dedup_lines", files=5, shard_size="40KB") == list(filter(None, left))


def without_repeats(texts, length):
    seen = set()
    for text in map(str.encode, texts):
        goes = bytearray(len(text))
        for start in range(len(text) - length + 1):
            if (stretch := text[start : start + length]) in seen:
                goes[start : start + length] = b"\1" * length
            seen.add(stretch)
        place, kept = 0, ""
        for character in text.decode():
            kept += "" if all(goes[place : (place := place + len(character.encode()))]) else character
        if kept.strip():
            yield kept


@pytest.mark.parametrize("length", [32, 200])
def test_substrings_equal_a_set_of_all_stretches_at_any_number_of_jobs(length):
    chance, texts = Random(length), []
    for _ in range(120):
        copied = prose(chance, chance.randrange(length // 4, 2 * length))
        texts += [prose(chance, chance.choice([0, 90])) + copied + prose(chance, chance.choice([0, 70])) for _ in "ab"]
        texts.append(prose(chance, 30).join([prose(chance, length)] * 2))
    chance.shuffle(texts)
    expected = list(without_repeats(texts, length))
    assert len(expected) < len(texts)
    for slots in 1, 3:
        assert cut(texts, {"dedup_substrings": length}, files=5, shard_size="30KB", slots=slots) == expected
        shutil.rmtree("results")


def test_a_stretch_is_found_though_the_first_with_its_anchor_is_too_short():
    text = prose(Random(2), 500, "abcdefgh")
    assert cut([text[1:] + "!", text + "?", "." + text], "dedup_substrings") == [text[1:] + "!", text + "?", "."]


def test_a_stretch_does_not_span_documents_or_eat_its_own_first_place():
    first, second = prose(Random(3), 300, "abcdefgh"), prose(Random(4), 300, "abcdefgh")
    texts = [first, second, first, second, first + second]
    assert cut([*texts, "=" * 2_000_000], "dedup_substrings") == [*texts, "=" * 500]


def test_held_out_splits_count_as_first():
    shared = prose(Random(5), 600, "abcdefgh")
    put("data/train.jsonl", [{"text": f"1{shared}2"}])
    put("data/validation.jsonl", [{"text": f"3{shared}4"}])
    build(steps=["dedup_substrings"])
    assert (records(), records("validation")) == ([{"text": "12"}], [{"text": f"3{shared}4"}])


def test_the_report_counts_what_was_removed_and_keeps_it_text():
    line, stretch = "<script>alert(1)</script>", "<b>" + prose(Random(6), 600, "abcdefgh")
    texts = [f"{line}\n{chr(65 + number)}{stretch}{chr(97 + number)}" for number in range(12)]
    cut(texts, "dedup_lines", "dedup_substrings", files=3, shard_size="2KB")
    page = Path("results/report.html").read_text()
    rows = re.findall(r'class="piece"[^>]*>([^<]*)</td>\s*<td>(\d+)</td>\s*<td>(\d+)<', page)
    shown = [(html.unescape(text), int(size), int(times)) for text, size, times in rows]
    assert shown == [(line, 25, 12), (stretch[:240] + "…", 603, 11)]
    assert (removed_bytes("dedup_lines"), removed_bytes("dedup_substrings")) == (12 * 26, 11 * 603)


def test_a_later_step_cuts_nothing_again_and_an_emptied_part_passes():
    texts = ["menu", "menu", "menu\none", "menu\nthree"]
    assert cut(texts, {"dedup_lines": 4}, "dedup_substrings", "dedup_lines", files=2, shard_size=30) == ["one", "three"]
    ran = build(steps=[{"dedup_lines": 4}, {"where": "len(text) > 3"}], shard_size=30)
    assert not {"gather", "decide", "process"} & set(ran) and records() == [{"text": "three"}]


@pytest.mark.parametrize(("given", "words"), [({"dedup_lines": 1}, "least 2"), ({"dedup_substrings": 5}, "least 32")])
def test_settings_that_would_cut_everything_are_refused(given, words):
    put("data/0.jsonl", [{"text": "a"}])
    assert words in refusal(steps=[given], tokenizer="none")


def test_storing_an_edited_text_holds_no_block_until_the_garbage_is_collected():
    gc.collect()
    gc.disable()
    try:
        before = pa.total_allocated_bytes()
        fields.replaced(pa.record_batch({"text": ["old"]}), "text", pa.array(["new" * 1000]))
        assert pa.total_allocated_bytes() == before
    finally:
        gc.enable()
