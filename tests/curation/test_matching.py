"""`dedup: near` and `decontaminate`."""

import json
import tracemalloc
import unicodedata
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from curation_cases import as_records, changed, dropped, prose, vocabulary
from stage_runs import build, failure, lines, put, records, refusal, texts, totals

import runs
from shardsmith.steps.dedup import near, signatures

RESULTS = Path("results")


def test_near_copies_across_sources_and_parts(model, tmp_path):
    originals = [prose(seed) for seed in range(40)]
    copies = [changed(originals[7], [50]), originals[30].upper().replace(".", " !"), originals[3]]
    halves = [originals[1][:600] + prose(99, 6), "Short one", "short, one.", "Short two", "?!", "…"]
    put("a.jsonl", as_records(originals))
    put("b.jsonl", as_records(copies + halves))
    build(input=["a.jsonl", "b.jsonl"], tokenizer=model, dedup="near", shard_size="12KB")
    assert texts() == originals + halves[:2] + halves[3:]
    assert totals()[2] == {"duplicate": 1, "near_duplicate": 3}
    listed = [line.split("\t")[:3:2] for line in dropped(tmp_path, "near_duplicate")]
    assert listed == [
        [f"b.jsonl, line {own}", f"like {other}"]
        for own, other in [(1, "a.jsonl, line 8"), (2, "a.jsonl, line 31"), (6, "b.jsonl, line 5")]
    ]
    page = (RESULTS / "report.html").read_text()
    assert "a.jsonl, line 31 · kept, similarity 1.00" in page and originals[30][:30].upper() in page


def test_scripts_without_spaces(model):
    chance = Random(0)
    first, second = ("".join(chr(chance.randrange(0x4E00, 0x9000)) for _ in range(400)) for _ in range(2))
    put("data/a.jsonl", as_records([first, second, first[:200] + "船" + first[201:]]))
    build(tokenizer=model, dedup="near")
    assert lines() == [[1], [2]]


def test_a_document_is_dropped_only_for_one_that_is_kept(model):
    """Each link of the chain is like the next, and its ends are unlike."""
    chain = [changed(prose(0, 40), range(5, 5 + 10 * step, 10)) for step in range(0, 48, 2)]
    put("data/a.jsonl", as_records(chain))
    build(tokenizer=model, dedup="near")
    kept = [line for (line,) in lines()]
    assert kept[0] == 1 and 3 <= len(kept) <= 9 and kept[-1] > 17
    put("data/a.jsonl", as_records([prose(0) + " and a few more words" * 3, prose(0)]))
    build(tokenizer=model, dedup="near", max_length=len(runs.library_ids(model, [prose(0)])[0]))
    assert lines() == [[2]] and totals()[2] == {"overlong": 1}


def test_no_near_copy_stands_in_train_while_its_twin_is_held_out(model):
    put("data/a.jsonl", as_records([changed(prose(seed), [place]) for place in (9, 99) for seed in range(60)]))
    build(tokenizer=model, dedup="near", validation=0.5)
    assert sorted(lines() + lines("validation")) == [[number] for number in range(1, 61)]


def test_verdicts_depend_on_neither_parts_nor_jobs_nor_the_size_of_runs(monkeypatch):
    chance = Random(1)
    documents = [changed(prose(number % 150), [chance.randrange(140)]) for number in range(900)]
    documents += [changed(prose(150), [chance.randrange(140)]) for _ in range(600)]  # a crowded bucket
    chance.shuffle(documents)
    put("data/a.jsonl", as_records(documents))
    build(tokenizer="none", dedup="near", slots=1)
    whole = records()
    assert 151 <= len(whole) <= 160
    monkeypatch.setattr(near, "SORTED_KEYS", 500)
    for module in near, signatures:
        monkeypatch.setattr(module, "RUN_BYTES", 20_000)
    assert build(tokenizer="none", dedup="near", shard_size="200KB", slots=3)["near_match"] > 2
    assert records() == whole


def test_a_new_file_costs_its_own_signatures_and_the_matching(model, tmp_path):
    for number in range(3):
        put(f"data/{number}.jsonl", as_records(prose(10 * number + seed) for seed in range(10)))
    put("evals.jsonl", [{"question": prose(4)[:200]}])
    config = {"input": "data", "tokenizer": model, "shard_size": "15KB", "dedup": "near", "filters": ["fineweb"]}
    runs.run(tmp_path, config | {"decontaminate": {"path": "evals.jsonl", "text": "question"}})
    cached = (path for rule in ("minhash", "encode") for path in RESULTS.glob(f".shardsmith/cache/{rule}/*"))
    before = {path: path.stat().st_mtime_ns for path in cached}
    put("data/3.jsonl", as_records(changed(prose(seed), [3]) for seed in range(10, 20)))
    jobs = runs.run(tmp_path).jobs
    assert jobs["filtering"] == jobs["minhash"] == jobs["screen"] == 1 and "test_items" not in jobs
    assert before and all(path.stat().st_mtime_ns == time for path, time in before.items())
    assert totals() == (40, 29, {"contaminated": 1, "near_duplicate": 10}) and not runs.run(tmp_path).jobs


def words(seed, count):
    return " ".join(prose(seed).split()[:count])


def test_overlap_with_long_and_short_items(model, tmp_path, capsys):
    instruction = words(50, 15)
    put("evals/quiz.jsonl", [{"q": f"{instruction} {words(100 + seed, 30)}"} for seed in range(20)])
    Path("evals/short.txt").write_text(f"{words(200, 7)}\n{words(201, 9)}\n")
    planted = [
        words(103, 13).upper().replace(" ", ", "),
        words(104, 12),
        instruction,
        words(200, 7),
        words(201, 9),
        words(201, 8),
    ]
    put(
        "data/train.jsonl",
        as_records(f"{prose(seed, 2)} {text} {prose(seed + 10, 2)}" for seed, text in enumerate(planted)),
    )
    put("data/test.jsonl", as_records([words(103, 30)]))
    sets = [{"path": "evals/quiz.jsonl", "text": "q"}, {"path": "evals/short.txt", "documents": "line"}]
    build(tokenizer=model, decontaminate=sets)
    assert lines() == [[2], [3], [4], [6]] and lines("test") == [[1]]
    assert runs.manifest(RESULTS)["splits"]["train"]["other"] == {"test_set:quiz": 1, "test_set:short": 1}
    assert dropped(tmp_path, "contaminated") == [
        "data/train.jsonl, line 1\tcontaminated\tshares text with evals/quiz.jsonl, line 4",
        "data/train.jsonl, line 5\tcontaminated\tshares text with evals/short.txt, line 2",
    ]
    assert f"<mark>{words(201, 9)}</mark>" in (RESULTS / "report.html").read_text()
    assert "50.0% of the items of the test set short are not looked for" in capsys.readouterr().err
    assert "encode" not in build(tokenizer=model, decontaminate=[sets[0] | {"ngram": 12}])
    assert lines() == [[3], [4], [5], [6]]


@pytest.mark.parametrize("dedup", [True, "near"])
def test_a_held_out_copy_of_a_contaminated_document_stays(model, dedup):
    put("data/train.jsonl", as_records([prose(0), prose(1)]))
    put("data/validation.jsonl", as_records([prose(0)]))
    build(tokenizer=model, dedup=dedup, decontaminate="data/validation.jsonl")
    assert (texts(), texts("validation")) == ([prose(1)], [prose(0)])


def test_a_test_set_that_would_find_nothing_is_an_error(model):
    put("data/a.jsonl", as_records([prose(0)]))
    put("quiz.jsonl", [{"question": "Why?"}])
    assert "No data file matches" in refusal(tokenizer=model, decontaminate="missing.jsonl")
    assert "the fields present are: question" in failure(tokenizer=model, decontaminate="quiz.jsonl")
    assert "none with 8 words" in failure(tokenizer=model, decontaminate={"path": "quiz.jsonl", "text": "question"})


def screened(planted, items, text="text", **config):
    """The numbers of the planted texts that are found, each within a document of its own."""
    put(
        "data/a.jsonl",
        as_records([*(f"{prose(n + 900, 1)} {own} {prose(n + 950, 1)}" for n, own in enumerate(planted)), "."]),
    )
    if isinstance(items, list):
        put("quiz.jsonl", items)
        items = {"path": "quiz.jsonl", "text": text}
    build(**{"tokenizer": "none", "decontaminate": items} | config)
    return sorted(set(range(len(planted))) - {line - 1 for (line,) in lines()})


@pytest.mark.parametrize("top", [{}, {"where": "text != ''", "limit": 3}, {"tokenizer": "model"}])
def test_a_test_set_with_a_pattern_and_where(model, top):
    items = [{"question": words(100 + n, 7), "answer": words(200 + n, 7), "level": n} for n in range(5)]
    put("quiz.jsonl", items)
    planted = [f"{items[n]['question']} {items[n]['answer']}" for n in (4, 0)]
    top = {key: model if value == "model" else value for key, value in top.items()}
    test_set = {"path": "quiz.jsonl", "text": "{question} {answer}"}
    assert screened(planted, test_set, **top) == [0, 1]
    assert screened(planted, test_set | {"where": "level > 0"}, **top) == [0]
    Path("quiz.txt").write_text("\n".join(planted))
    test_set = {"path": "quiz.txt", "documents": "line", "where": f"text != '{planted[0]}'"}
    assert screened(planted, test_set, **top) == [1]


CHOICES = ["red hot iron", "cold wet clay", "dry old wood"]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
@pytest.mark.parametrize(
    "choices",
    [CHOICES, {"text": CHOICES, "label": [*"ABC"]}, [{"label": "A", "text": text} for text in CHOICES]],
    ids=["strings", "lists", "objects"],
)
def test_a_test_set_with_choices(choices, suffix):
    question = "Which of these glows at night?"
    put("quiz.jsonl", items := [{"question": question, "choices": choices}])
    pq.write_table(pa.Table.from_pylist(items), "quiz.parquet")
    planted = [" ".join([question, *CHOICES]), "{}\n(a) {}\n(b) {}\n(c) {}".format(question, *CHOICES), question]
    assert screened(planted, {"path": f"quiz.{suffix}", "text": "{question} {choices}"}) == [0, 1]


def chat(question, answer, **more):
    return {"messages": [{"role": "user", "content": question}, {"role": "assistant", "content": answer, **more}]}


def build_chats(model, chats, **config):
    put("data/a.jsonl", chats)
    turn = "{{ m.role }}: {{ m.content }}{{ m.reasoning_content }}{{ m.tool_calls }}\n"
    Path("chat.jinja").write_text("{% for m in messages %}" + turn + "{% endfor %}")
    build(tokenizer=model, chat={"template": "chat.jinja", "train_on": "all"}, **config)


def test_a_test_set_of_conversations(model):
    put("quiz.jsonl", [chat(words(1, 5), words(2, 5)), chat(words(3, 9), words(4, 20))])
    chats = [chat(words(1, 5), words(2, 5)), chat(words(3, 9), "Another answer."), chat(words(1, 5), words(5, 9))]
    build_chats(model, chats, decontaminate="quiz.jsonl")
    assert lines() == [[3]]
    assert screened([words(4, 13), words(3, 9), words(1, 5)], {"path": "quiz.jsonl", "text": "messages"}) == [0, 1]


@pytest.mark.parametrize("text", ["question", "{question} {answer}"])
def test_an_item_that_cannot_be_read_is_never_skipped(text):
    put("data/a.jsonl", as_records([prose(0)]))
    Path("quiz.jsonl").write_text(json.dumps({"question": prose(1), "answer": ""}) + '\n{"question": "broken\n')
    error = failure(tokenizer="none", on_error="skip", decontaminate={"path": "quiz.jsonl", "text": text})
    assert "quiz.jsonl, line 2: broken JSON" in error and "on_error" not in error


@pytest.mark.parametrize("text", ["question", "{question} {answer}"])
def test_an_empty_item_is_counted_and_a_blank_line_is_none(text, capsys):
    items = [{"question": question, "answer": None} for question in (prose(1), None, " ", prose(2), prose(3))]
    assert screened([prose(2)], items, text) == [0]
    assert "The test set quiz has 2 empty items" in capsys.readouterr().err
    Path("lines.txt").write_text(f"{words(1, 20)}\n\n{words(2, 20)}\n")
    assert screened([prose(2)], {"path": "lines.txt", "documents": "line"}) == [0]
    assert "empty" not in capsys.readouterr().err


def questions(before, count, seed):
    return as_records(f"{before} {words(seed + n, 9)}" for n in range(count))


def test_a_passage_with_many_questions_is_found_and_an_instruction_is_not():
    instruction, first, second, lone = words(1, 60), words(2, 45), words(3, 140), words(4, 110)
    topic = words(5, 25)
    items = questions(f"{instruction} {first}", 15, 100) + questions(f"{instruction} {second}", 30, 200)
    items += questions(f"{instruction} {topic}", 12, 300)
    assert screened([first, second[200:400], instruction, topic, f"{instruction} {first[:20]}"], items) == [0, 1]
    assert screened([lone], questions(lone, 12, 100)) == [0]
    assert screened([lone], questions(lone, 40, 100)) == []


def test_an_item_of_common_phrases_is_found_whole():
    first, second, third = ([words(100 * slot + n, 14) for n in range(4)] for slot in range(3))
    items = [f"{a} {b} {c}" for a in first for b in second for c in third] * 2
    items = [f"{item} {words(500 + n, 14)}" for item in items for n in range(3)]
    assert screened([items[7], f"{first[0]} {second[0]}", words(500, 14)], as_records(items)) == [0]


def test_a_short_item_matches_only_a_whole_document():
    put("data/a.jsonl", as_records(["Who wrote Emma", "Who wrote Emma? Austen did.", "Who wrote"]))
    put("quiz.jsonl", as_records(["Who wrote Emma?", prose(0)]))
    build(tokenizer="none", decontaminate="quiz.jsonl")
    assert lines() == [[2], [3]]
    put("quiz.jsonl", as_records(["Who wrote Emma?", "And Ulysses?", prose(0)]))
    assert "3 items, and only 1 with 8 words" in failure(tokenizer="none", decontaminate="quiz.jsonl")


@pytest.mark.parametrize(
    ("item", "phrase", "sentence"),
    [
        (
            "アプリケーションプログラミングインターフェースを使って、渡し船の時刻表を毎朝取り寄せるには、どの関数を呼べばよいですか。",
            23,
            48,
        ),
        ("如果渡船每天早上九点离开港口，并且在黄昏之前返回，那么它一天最多能够往返几次？", 15, 28),
        ("ถ้าเรือข้ามฟากออกจากท่าเวลาเก้าโมงเช้าและกลับมาก่อนพลบค่ำ เรือจะวิ่งไปกลับได้มากที่สุดวันละกี่เที่ยว", 30, 80),
    ],
    ids=["Japanese", "Chinese", "Thai"],
)
def test_a_match_in_a_script_without_spaces_is_as_long_as_13_words(item, phrase, sentence):
    assert screened([item[:phrase], item[:sentence], item[-sentence:]], as_records([item])) == [1, 2]
    short = item[: sentence * 3 // 4]
    assert screened([item[: phrase * 2 // 3], short], as_records([short])) == [1]


def test_an_item_of_several_lines_in_reasoning_or_in_a_tool_call(model):
    item = "The ferry leaves at nine\r\nand returns before dusk,\n\tunless the café’s owner\nkeeps it in the harbour."

    def call(arguments):
        return {"tool_calls": [{"type": "function", "function": {"name": "solve", "arguments": arguments}}]}

    extras = [{"reasoning_content": item}, call({"task": item}), call(json.dumps({"task": item})), call({"task": "x"})]
    put("quiz.jsonl", as_records([item]))
    build_chats(model, [chat("Hello", "Yes", **extra) for extra in extras], decontaminate="quiz.jsonl")
    assert lines() == [[4]]


def test_the_index_does_not_depend_on_the_batches(monkeypatch):
    passage = words(1, 60)
    given = questions(words(0, 20), 40, 100) + questions(passage, 12, 200)
    monkeypatch.setattr("shardsmith.steps.decontaminate.items.BATCH_BYTES", 700)
    assert screened([words(0, 20), passage, given[33]["text"], words(0, 20) + " more"], given) == [1, 2]
    assert "quiz.jsonl, line 34" in (RESULTS / "report.html").read_text()


def test_a_large_test_set_is_indexed_in_bounded_memory():
    """The index of these 8 MB has 13 MB, and all their n-grams at once would take ten times as much."""
    chance = Random(0)
    put("quiz.jsonl", as_records(" ".join(chance.choices(vocabulary(), k=100)) for _ in range(10_000)))
    put("data/a.jsonl", as_records([prose(0)]))
    tracemalloc.start()
    try:
        build(tokenizer="none", decontaminate="quiz.jsonl")
        assert tracemalloc.get_traced_memory()[1] < 70e6
    finally:
        tracemalloc.stop()


def test_short_texts_that_differ_in_a_symbol_or_an_accent_are_no_copies():
    line, long = words(0, 30), prose(1)
    different = ["a < b", "a >= b", "a =< b", "a <= b", "a b <", "a = b", "a != b", "a + b * c", "a * b + c"]
    different += [f"{line} 😀", f"{line} 😡", line, "Tôi thấy má", "Tôi thấy mã", "Tôi thấy ma", "Tối thấy ma ❤"]
    different += [f"{long} a < b é"]
    copies = ["A<B", f"{line.upper()}\n😀", unicodedata.normalize("NFD", "TÔI  THẤY MÁ"), "“Tối thấy ma” ❤\ufe0f"]
    copies += [f"{long} a > b e", f"{line} 😀 more"]
    put("data/a.jsonl", as_records(different + copies))
    build(tokenizer="none", dedup="near")
    assert [record["text"] for record in records()] == different
