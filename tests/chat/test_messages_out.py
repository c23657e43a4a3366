"""Fine-tuning data with `tokenizer: none`."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from chat_cases import chat
from stage_runs import build, failure, put, records, refusal, totals

import runs
import shardsmith
from shardsmith import trainers
from shardsmith.cli.survey.proposal import propose

PLAIN = {"tokenizer": "none"}
CHAT = {**PLAIN, "chat": True}
TOOL = {"name": "add", "parameters": {"type": "object", "properties": {"a": {"type": "integer"}}}}


def said(**turns):
    return [{"role": role, "content": text} for role, text in turns.items()]


def calls():
    return list(trainers.calls(trainers.Output("results", runs.manifest(Path("results")))))


@pytest.mark.parametrize(
    ("record", "config", "expected"),
    [
        (
            {"conversations": [{"from": "human", "value": "Q"}, {"from": "gpt", "value": "A"}], "system": "S"},
            CHAT,
            {"messages": said(system="S", user="Q", assistant="A")},
        ),
        (
            {"instruction": "Q", "input": "I", "output": "A", "id": 7},
            {**PLAIN, "chat": {"system": "S"}, "keep": ["id"]},
            {"messages": said(system="S", user="Q\nI", assistant="A"), "id": 7},
        ),
        (
            {"chosen": chat("Q", "Yes")["messages"], "rejected": chat("Q", "No")["messages"]},
            CHAT,
            {"prompt": said(user="Q"), "chosen": said(assistant="Yes"), "rejected": said(assistant="No")},
        ),
        (
            {"instruction": "Q", "chosen": "Yes", "rejected": "No", "history": [["P", "B"]]},
            CHAT,
            {
                "prompt": chat("P", "B", "Q")["messages"],
                "chosen": said(assistant="Yes"),
                "rejected": said(assistant="No"),
            },
        ),
        (
            chat("P", "B", "Q", "Bad", label=False),
            CHAT,
            {"prompt": chat("P", "B", "Q")["messages"], "completion": said(assistant="Bad"), "label": False},
        ),
        (
            chat("Q", "Bad", kto_tag=0),
            {**CHAT, "columns": ["prompt", "completion", "label"]},
            {"prompt": said(user="Q"), "completion": said(assistant="Bad"), "label": False},
        ),
        ({"problem": "Q", "target": 4}, {**CHAT, "keep": ["target"]}, {"prompt": said(user="Q"), "target": 4}),
        (chat("P", "B", "Q"), {**CHAT, "prompt": "messages"}, {"prompt": chat("P", "B", "Q")["messages"]}),
        (chat("P", "B", "Q"), {**CHAT, "columns": ["prompt"]}, {"prompt": chat("P", "B", "Q")["messages"]}),
        ({"prompt": said(user="Q", assistant="So,")}, CHAT, {"prompt": said(user="Q", assistant="So,")}),
        (
            {
                "messages": [
                    *said(user="Q"),
                    {"role": "assistant", "content": "No", "weight": 0},
                    *said(tool="1", assistant="A"),
                ]
            },
            {**CHAT, "columns": ["prompt", "completion"]},
            {"prompt": said(user="Q", assistant="No", tool="1"), "completion": said(assistant="A")},
        ),
        ({"prompt": said(system="S", user="Q")}, CHAT, {"prompt": said(system="S", user="Q")}),
        (
            {"question": "Q", "answer": "4"},
            {**CHAT, "columns": ["prompt", "data_source", "reward_model"]},
            {"prompt": said(user="Q"), "data_source": "data", "reward_model": {"style": "rule", "ground_truth": "4"}},
        ),
        ({"q": "Q", "a": "A"}, {**PLAIN, "prompt": "{q}\n", "completion": "a"}, {"prompt": "Q\n", "completion": "A"}),
        ({"q": "Q"}, {**PLAIN, "prompt": "{q}:"}, {"prompt": "Q:"}),
        (
            {"chosen": "Q Yes", "rejected": "Q No"},
            {**PLAIN, "completion": {"chosen": "chosen", "rejected": "rejected"}},
            {"chosen": "Q Yes", "rejected": "Q No"},
        ),
    ],
)
def test_each_kind_of_example_gets_its_columns(record, config, expected):
    put("data/a.jsonl", [record])
    build(**config)
    assert records() == [expected]


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_tool_call_in_a_late_file_makes_all_messages_json(shuffle):
    call = {"from": "function_call", "value": json.dumps({"name": "add", "arguments": '{"a": 1}'})}
    turns = [{"from": "human", "value": "Sum?"}, call]
    put("data/a.jsonl", [chat("Q", f"A{number}") for number in range(200)])
    put("data/b.jsonl", [{"messages": turns, "tools": json.dumps([TOOL]), "chat_template_kwargs": {"x": 1}}])
    build(**PLAIN, chat={"with": {"y": 2}}, shard_size="2KB", shuffle=shuffle, formats=["parquet", "arrow"])
    files = sorted(Path("results/train/parquet").iterdir())
    assert len(files) > 2 and {pq.read_schema(file).field("messages").type.value_type for file in files} == {pa.json_()}
    found = {json.loads(own["messages"][-1])["content"]: own for own in records()}
    assert list(map(json.loads, found["A0"]["messages"])) == said(user="Q", assistant="A0")
    assert (found["A0"]["tools"], json.loads(found["A0"]["chat_template_kwargs"])) == (None, {"y": 2})
    function = {"name": "add", "arguments": {"a": 1}}
    assert json.loads(found[""]["messages"][1])["tool_calls"] == [{"type": "function", "function": function}]
    assert json.loads(found[""]["tools"]) == [{"type": "function", "function": TOOL}]
    assert json.loads(found[""]["chat_template_kwargs"]) == {"x": 1, "y": 2}

    assert list(shardsmith.open("results", format="arrow")) == records()

    before = sorted(map(str, records()))
    Path("results").rename("first")
    build(input="first", output="copy")
    assert pq.read_schema(next(Path("copy/train/parquet").iterdir())).field("messages").type.value_type == pa.json_()
    for source in "first", "first/train/parquet":
        build(**CHAT, input=source)
        assert sorted(map(str, records())) == before


def test_messages_are_cleaned_deduplicated_decontaminated_and_held_out():
    texts = runs.texts(60)
    long = " ".join(texts[:20])
    leaked = "Which river runs through the old town of Prague, and into which larger river does it flow in the end?"
    copy = {"instruction": "Q", "output": texts[30]}
    put("data/a.jsonl", [*(chat("Q", own) for own in texts[20:]), chat("Q", long), chat(leaked, "A"), chat("Q", "")])
    put("data/b.jsonl", [chat("Q", long + " More."), chat("Unanswered, though this question is long enough to stay")])
    put("other.jsonl", [copy])
    put("test-set.jsonl", [{"text": leaked}])
    keys = {"dedup": "near", "decontaminate": ["test-set.jsonl"], "filters": [{"length": {"min_chars": 25}}]}
    build(**CHAT, **keys, input=["data", "other.jsonl"], validation=0.3)
    answers = [own["messages"][1]["content"] for split in ("train", "validation") for own in records(split)]
    assert sorted(answers) == sorted([*texts[20:], long]) and records("validation")
    reasons = "contaminated", "duplicate", "near_duplicate", "length:min_chars", "untrained"
    assert totals()[2] | totals("validation")[2] == dict.fromkeys(reasons, 1)


def test_a_bad_answer_is_written_only_with_its_label():
    put("data/a.jsonl", [chat("Q", "Good", label=True), chat("Q", "Bad", label=False)])
    build(**CHAT, columns=["messages"])
    assert records() == [chat("Q", "Good")] and totals()[2] == {"undesirable": 1}
    put("data/b.jsonl", [chat("Q", "Unknown")])
    assert "b.jsonl" in (error := failure(**CHAT)) and "no label" in error


def test_turns_that_are_context_keep_their_weight_and_trl_is_not_offered(capsys):
    record = chat("P", "Wrong", "Q", "Right")
    record["messages"][1]["loss"] = False
    put("data/a.jsonl", [record])
    build(**CHAT)
    assert json.loads(records()[0]["messages"][1]) == {"role": "assistant", "content": "Wrong", "weight": 0}
    assert calls() == [] and "which TRL ignores" in capsys.readouterr().err
    build(**CHAT, columns=["prompt", "completion"])
    assert records() == [{"prompt": chat("P", "Wrong", "Q")["messages"], "completion": said(assistant="Right")}]
    assert calls() == ["TRL"]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"columns": ["chosen"]}, "no column `chosen`"),
        ({"keep": ["messages"]}, "Rename it"),
        ({"sequence_length": 8}, "needs a tokenizer"),
        ({"chat": {"train_on": "last"}}, "[prompt, completion]"),
        ({"chat": {"train_on": "all"}}, "`train_on` needs a tokenizer"),
        ({"input": ["data", "pairs.jsonl"]}, "prompt, chosen, rejected"),
        ({"input": ["data", {"path": "pairs.jsonl", "chat": False}]}, "no fine-tuning examples"),
    ],
)
def test_what_cannot_be_written_is_refused_before_any_job(config, words):
    put("data/a.jsonl", [chat("Q", "A")])
    put("pairs.jsonl", [{"prompt": "Q", "chosen": "Yes", "rejected": "No"}])
    assert words in refusal(**CHAT | config)


VERL = {"prompt": said(user="Q"), "data_source": "own", "reward_model": {"style": "rule", "ground_truth": "4"}}


@pytest.mark.parametrize(
    ("trainer", "record", "expected", "title"),
    [
        ("verl", {"question": "Q", "answer": "4"}, VERL | {"data_source": "data"}, "verl"),
        ("verl", VERL, VERL, "verl"),
        ("trl-grpo", {"question": "Q", "answer": "4"}, {"prompt": said(user="Q"), "solution": "4"}, "TRL's GRPO"),
        ("trl-grpo", {"problem": "Q", "target": 4}, {"prompt": said(user="Q"), "target": 4}, "TRL's GRPO"),
        (None, chat("Q"), {"prompt": said(user="Q")}, "TRL's GRPO"),
    ],
)
def test_init_for_reinforcement_learning(trainer, record, expected, title):
    put("data/train.jsonl", [record])
    put("data/validation.jsonl", [record])
    build(**yaml.safe_load(propose("data", Path("config.yaml"), trainer)))
    assert records() == [expected] and calls() == [title]


def test_asking_for_a_label_does_not_make_bad_answers_good():
    put("data/a.jsonl", [chat("Q", "Good", label=True), chat("Q", "Bad", label=False), chat("Q", "Unknown")])
    build(**CHAT, where="label is not None")
    assert [own["label"] for own in records()] == [True, False]
    build(**CHAT, where="label is not None", columns=["messages"])
    assert records() == [chat("Q", "Good")]
