"""Fine-tuning records as people have them: each field that matters is honoured, and any other is named."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import yaml
from chat_cases import END, WITH_TOOLS, chat, model, template, trained
from stage_runs import build, failure, put, records, texts, totals

import runs
import shardsmith
from shardsmith.cli.survey.proposal import propose
from shardsmith.engine.metrics import UNUSED

ASKED, GOOD, BAD, RULE = "When does the ferry leave?", "At nine.", "Never.", "Be brief."
USER, ANSWER, WRONG = (
    {"role": role, "content": text} for role, text in [("user", ASKED), ("assistant", GOOD), ("assistant", BAD)]
)
PLAIN = [chat(f"Question {number}", "word " * 400) for number in range(1200)]
"""More than the 2 MiB from which a file's fields are learnt."""


def by_init():
    config = yaml.safe_load(propose("data", Path("config.yaml")))
    build(**config | {"tokenizer": model()})


def as_chat(**config):
    return {"tokenizer": model(), "chat": True, **config}


def decoded(ids):
    return shardsmith.open("results").tokenizer.decode(ids, keep_special_tokens=True)


PAIRS = {
    "ShareGPT": {
        "conversations": [{"from": "human", "value": ASKED}],
        "chosen": {"from": "gpt", "value": GOOD},
        "rejected": {"from": "gpt", "value": BAD},
    },
    "OpenAI": {"input": {"messages": [USER]}, "preferred_output": [ANSWER], "non_preferred_output": [WRONG]},
    "Alpaca": {"instruction": "Tell me.", "input": ASKED, "chosen": GOOD, "rejected": BAD},
    "ms-swift": {"messages": [USER, ANSWER], "rejected_response": BAD},
    "with a system prompt": {"system": ASKED, "question": "Well?", "chosen": GOOD, "rejected": BAD},
    "beside messages": {
        "prompt": ASKED,
        "chosen": [USER, ANSWER],
        "rejected": [USER, WRONG],
        "messages": [USER, ANSWER],
    },
    "answers beside messages": {"chosen": [ANSWER], "rejected": [WRONG], "messages": [USER, ANSWER]},
    "two conversations": {"chosen_messages": [USER, ANSWER], "rejected_messages": [USER, WRONG]},
}


@pytest.mark.parametrize("layout", PAIRS)
def test_a_pair_is_whole(layout):
    put("data/a.jsonl", [PAIRS[layout]])
    by_init()
    prompt, chosen, rejected = map(decoded, records()[0].values())
    assert prompt.count(ASKED) == 1 and GOOD not in prompt
    assert (chosen.strip(), rejected.strip()) == (GOOD + END, BAD + END)


def test_a_pair_gets_its_prompt_where_the_config_names_only_its_answers():
    put("data/a.jsonl", [PAIRS["ShareGPT"], PAIRS["ShareGPT"] | {"conversations": []}])
    config = as_chat(completion={"chosen": "chosen", "rejected": "rejected"})
    assert "line 2: the pair has no user's message" in failure(**config)
    build(**config, on_error="skip")
    assert ASKED in decoded(records()[0]["prompt_ids"])


def test_a_pair_that_truncation_makes_equal_is_dropped():
    rows = [
        {"prompt": "Sky?\n", "chosen": f"{start}Blue " * 9, "rejected": f"{start}Red " * 9}
        for start in ("", "Well, " * 9)
    ]
    put("data/a.jsonl", rows)
    keys = {"prompt": "prompt", "completion": {"chosen": "chosen", "rejected": "rejected"}}
    build(tokenizer=model(), **keys, max_length=10, overlong="truncate")
    assert totals() == (2, 1, {"overlong": 1}) and "Blue" in decoded(records()[0]["chosen_ids"])


EXAMPLES = {
    "question": {"system_prompt": RULE, "question": ASKED, "response": GOOD},
    "query": {"query": f"{RULE} {ASKED}", "response": GOOD},
    "problem": {"problem": f"{RULE} {ASKED}", "solution": GOOD, "answer": "9"},
    "SQuAD": {"context": RULE, "question": ASKED, "answers": {"text": [GOOD, "Nine"], "answer_start": [1, 4]}},
    "capitals": {"SYSTEM": RULE, "PROMPT": ASKED, "COMPLETION": GOOD},
    "system": {"system": RULE, "messages": [USER, ANSWER]},
    "parts": {
        "messages": [
            {"role": "user", "content": [{"type": "text", "value": f"{RULE} {ASKED}"}]},
            {"role": "assistant", "content": [{"type": "text", "content": GOOD}]},
        ]
    },
}


@pytest.mark.parametrize("layout", EXAMPLES)
def test_only_the_answer_is_trained_and_the_rest_is_its_context(layout):
    put("data/a.jsonl", [EXAMPLES[layout]])
    by_init()
    assert trained() == [[GOOD + END]] and texts()[0].index(RULE) < texts()[0].index(ASKED)


def test_history_comes_before_the_instruction():
    put("data/a.jsonl", [{"instruction": ASKED, "input": "", "output": GOOD, "history": [["Hello", "Good day"]]}])
    by_init()
    assert trained() == [["Good day" + END, GOOD + END]] and f"{ASKED}{END}" in decoded(records()[0]["input_ids"])


@pytest.mark.parametrize(
    "flag",
    [{"loss": False}, {"train": False}, {"training": False}, {"loss_mask": 0}, {"loss_weight": 0.0}, {"masked": True}],
)
def test_a_turn_that_is_flagged_is_only_context(flag):
    opposite = {key: not value for key, value in flag.items()}
    put("data/a.jsonl", [{"messages": [USER, WRONG | flag, USER, ANSWER | opposite]}])
    build(**as_chat())
    assert trained() == [[GOOD + END]] and BAD in texts()[0]


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize("is_chat", [False, True])
def test_an_answer_that_is_marked_as_bad_is_not_trained(kind, is_chat):
    rows = [{"prompt": f"{ASKED}\n", "completion": text, "label": text == GOOD} for text in (GOOD, BAD)]
    put("a.jsonl", rows)
    pq.write_table(pa.Table.from_pylist(rows), "a.parquet")
    Path("a.csv").write_text(f"prompt,completion,Label\n{ASKED},{GOOD},True\n{ASKED},{BAD},False\n")
    build(input=f"a.{kind}", tokenizer=model(), chat=is_chat, prompt="{prompt}\n", completion="completion")
    assert trained() == [[GOOD + END]] and totals() == (2, 1, {"undesirable": 1})


def test_a_label_of_0_must_be_explained():
    put("data/a.jsonl", [chat(ASKED, GOOD, label=1), chat(ASKED, BAD, label=0)])
    assert "line 2: its label is 0" in failure(**as_chat())
    build(**as_chat(where="label == 1"))
    assert len(records()) == 1
    build(**as_chat(keep=["label"]))
    assert [record["label"] for record in records()] == [1, 0]


def test_fields_count_wherever_they_first_appear(capsys):
    late = [chat(ASKED, BAD, label=False), chat(ASKED, GOOD, system=RULE, source="wiki")]
    late[1]["messages"][0]["mood"] = "calm"
    put("data/a.jsonl", [*PLAIN, *late])
    build(**as_chat())
    assert totals()[2] == {"undesirable": 1} and RULE in shardsmith.open("results").decode(len(PLAIN))
    named = "These fields are not used: a message's mood, source."
    assert capsys.readouterr().err.count(named) == 1 and "mood, source" in Path("results/report.html").read_text()


@pytest.mark.parametrize(
    ("fields", "keys", "said"),
    [
        ({"images": ["a.png"]}, {}, "it has `images`"),
        ({"rejected_response": BAD}, {}, "is a preference pair, unlike"),
        ({"system": RULE}, {"chat": False, "prompt": "q", "completion": "a"}, "only a chat template can render"),
    ],
)
def test_a_field_that_cannot_be_honoured_is_an_error_wherever_it_first_appears(fields, keys, said):
    rows = [own | {"q": "Q\n", "a": "A"} for own in (*PLAIN, chat(ASKED, GOOD))]
    put("data/a.jsonl", [*rows[:-1], rows[-1] | fields])
    assert f"line {len(rows)}: " in (message := failure(**as_chat(**keys))) and said in message


def test_images_that_are_kept_are_no_error_and_used_fields_are_not_named(capsys):
    put("data/a.jsonl", [chat(ASKED, GOOD, images=["a.png"], score=3, tools=None, videos=[])])
    build(**as_chat(keep=["images"], where="score > 1"))
    assert records()[0]["images"] == ["a.png"] and "not used" not in capsys.readouterr().err


@pytest.mark.parametrize("field", ["tools", "functions"])
def test_bare_tool_schemas_and_results_as_objects(field):
    call = {"role": "assistant", "function_call": {"name": "tide", "arguments": {"port": "Hull"}}}
    turns = [USER, call, {"role": "function", "content": {"time": "14:05"}}, ANSWER]
    put("data/a.jsonl", [{"messages": turns, field: json.dumps([{"name": "tide"}])}])
    build(**as_chat(chat=template(WITH_TOOLS)))
    assert '[{"type": "function", "function": {"name": "tide"}}]' in texts()[0] and '{"time": "14:05"}' in texts()[0]


def test_hermes_tools_and_tags_stand_once():
    tagging = "{{ '<tool_response>\\n' + message.content + '\\n</tool_response>' if message.role == 'tool' else"
    source = WITH_TOOLS.replace("{{ message.content or", f"{tagging} message.content or")
    said = {
        "system": '<tools>\n[{"name": "tide"}]\n</tools>',
        "human": ASKED,
        "gpt": '<tool_call>\n{"name": "tide"}\n</tool_call>',
        "tool": "<tool_response>\n14:05\n</tool_response>\n",
    }
    turns = [{"from": role, "value": text} for role, text in (*said.items(), ("gpt", GOOD))]
    put("data/a.jsonl", [{"conversations": turns, "tools": [{"name": "tide"}]}])
    build(**as_chat(chat=template(source)))
    assert texts()[0].count('"tide"') == 2 and texts()[0].count("<tool_response>") == 1
    assert "<tool_response>\n14:05\n</tool_response>" in texts()[0]


def test_init_gives_each_layout_of_a_folder_its_source():
    put("data/chats.jsonl", [chat(ASKED, "One.")] * 9)
    put("data/shared.jsonl", [{"conversations": [USER, ANSWER | {"content": "Two."}]}] * 2)
    put("data/pairs.jsonl", [PAIRS["Alpaca"]])
    runs.write(Path("data/alpaca.jsonl"), b'{"instruction": \n{"instruction": "Count.", "output": "Three."}\n')
    by_init()
    assert {text for (text,) in trained()} == {text + END for text in ("One.", "Two.", "Three.")}
    assert totals()[2] == {"invalid": 1} and "Left out: pairs.jsonl" in propose("data", Path("config.yaml"))


def test_init_makes_a_token_column_of_each_text_of_a_triplet():
    put("data/a.jsonl", [{"anchor": ASKED, "positive": GOOD, "negative": BAD}] * 3)
    by_init()
    assert list(records()[0]) == ["anchor", "positive", "negative"]


def test_a_system_prompt_makes_no_conversations_alike():
    rules = " ".join(f"Rule {number} holds." for number in range(300))
    long = " ".join(f"word{number}" for number in range(200))
    rows = [chat(f"What is {number} squared?", str(number**2), system=rules) for number in range(20)]
    rows += [chat("Is it true?", "Yes.", system=f"Claim {number}") for number in range(2)]
    rows += [chat("Go on.", long, system=rules), chat("Go on.", f"{long} more", system="Other rules.")]
    put("data/a.jsonl", rows)
    build(**as_chat(dedup="near"))
    assert totals() == (24, 23, {"near_duplicate": 1})


@pytest.mark.parametrize(
    "record",
    [
        {"instruction": "Tell me.", "input": ASKED, "output": GOOD, "prompt": f"### {ASKED} ### {GOOD}"},
        {"instruction": "Tell me.", "question": ASKED, "answer": GOOD},
    ],
)
def test_an_answer_gets_the_question_that_usually_goes_with_it(record):
    put("data/a.jsonl", [record])
    by_init()
    assert texts()[0].count(ASKED) == texts()[0].count(GOOD) == 1


def test_a_few_examples_do_not_make_init_leave_out_a_corpus():
    pages, example = [{"text": f"Page {number}. " * 50} for number in range(9)], {"problem": ASKED, "solution": GOOD}
    put("data/web.jsonl", [*pages, pages[0] | example])
    put("data/math.jsonl", [example] * 20)
    config = propose("data", Path("config.yaml"))
    assert "Left out: math.jsonl" in config and "completion" not in yaml.safe_load(config)


def test_each_label_counts_and_one_that_is_no_verdict_is_named(capsys):
    put("data/a.jsonl", [chat(ASKED, text, label="travel", kto_tag=text == GOOD) for text in (GOOD, BAD)])
    build(**as_chat())
    assert trained() == [[GOOD + END]] and "These fields are not used: label." in capsys.readouterr().err
    put("data/a.jsonl", [chat(ASKED, BAD, kto_tag=0)])
    assert 'where: "kto_tag == 1"' in failure(**as_chat())


def test_an_input_that_first_appears_late_is_an_error():
    rows = [{"instruction": f"Question {number}", "output": "word " * 400} for number in range(1200)]
    put("data/a.jsonl", [*rows, {"instruction": "Answer this.", "input": ASKED, "output": GOOD}])
    assert "line 1201: it has `input`" in failure(**as_chat())


def test_other_forms_of_the_fields_beside_the_messages(capsys):
    others = {"system": [{"type": "text", "text": RULE}], "documents": "A timetable.", "history": "Born in Hull."}
    put("data/a.jsonl", [chat(ASKED, GOOD, **others, chat_template_kwargs={"tools": [{"name": "tide"}]})])
    assert "name it in `keep`" in failure(**as_chat())
    build(**as_chat(chat=template(WITH_TOOLS), keep=["history"]))
    assert f"system\n{RULE}" in texts()[0] and '"tide"' in texts()[0] and "Hull" not in texts()[0]
    assert "not used: documents." in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_a_field_that_only_a_later_table_has_is_named(suffix, capsys):
    Path("data").mkdir()
    for number in range(40):
        table = pa.table({"question": [ASKED], "answer": [GOOD]} | ({"mood": ["calm"]} if number == 17 else {}))
        (pq.write_table if suffix == "parquet" else pyarrow.csv.write_csv)(table, f"data/{number:02d}.{suffix}")
    build(**as_chat())
    assert "not used: mood." in capsys.readouterr().err
    assert runs.manifest(Path("results"))["splits"]["train"]["other"][UNUSED + "mood"] == 1


def test_a_second_system_prompt_or_list_of_tools_is_named_unless_it_is_the_same(capsys):
    tools = {"tools": [{"name": "when"}], "functions": [{"name": "where"}]}
    put("data/a.jsonl", [chat(ASKED, GOOD, system=RULE, system_prompt="Be rude.", system_message=RULE, **tools)])
    build(**as_chat(chat=template(WITH_TOOLS)))
    assert "These fields are not used: functions, system_prompt." in capsys.readouterr().err


PASSAGE = "The ferry leaves at nine, and returns by dusk."


@pytest.mark.parametrize(
    ("fields", "text", "times"),
    [
        ({"prompt": f"Read this. {PASSAGE} {ASKED}", "context": PASSAGE}, PASSAGE, 1),
        ({"prompt": "Translate.\n### Input:\nferry\n### Response:\n", "input": "ferry"}, "ferry", 1),
        ({"instruction": "Translate: ferry", "input": "ferry"}, "ferry", 1),
        ({"instruction": "Is it a bus or a ferry", "input": "ferry"}, "ferry", 2),
        ({"question": PASSAGE, "context": f"A timetable. {PASSAGE}"}, PASSAGE, 2),
    ],
)
def test_a_prompt_gets_its_context_or_input_only_if_it_lacks_it(fields, text, times):
    put("data/a.jsonl", [fields | {"response": GOOD}])
    build(**as_chat())
    assert texts()[0].count(text) == times
