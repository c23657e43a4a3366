"""`init` on the layouts of records, and for each trainer. What it writes must run as it is."""

from pathlib import Path

import pytest
import yaml
from chat_cases import END, chat, trained
from stage_runs import build, put, records

import runs
import shardsmith
from shardsmith.cli.survey.proposal import propose

TEXT = "The ferry leaves at nine, and returns by dusk."
PAIR_COLUMNS = ["input_ids", "token_type_ids", "attention_mask"]
SHARED = [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": TEXT}]


def proposed(trainer=None):
    config = yaml.safe_load(propose("data", Path("config.yaml"), trainer))
    build(**config)
    return config


@pytest.mark.parametrize(
    "record",
    [
        chat("Hi", TEXT),
        {"conversations": SHARED},
        {"dialog": SHARED},
        {"instruction": "Tell.", "input": "", "output": TEXT},
        {"prompt": "Tell.\n", "completion": TEXT},
        {"question": "When?", "answer": TEXT},
    ],
    ids=lambda record: next(iter(record)),
)
def test_only_the_answer_is_trained(record):
    put("data/a.jsonl", [record])
    proposed("trl")
    assert trained() == [[TEXT + END]]


@pytest.mark.parametrize(
    ("record", "columns"),
    [
        ({"prompt": "Q\n", "chosen": "Yes", "rejected": TEXT}, ["prompt_ids", "chosen_ids", "rejected_ids"]),
        (
            {"chosen": SHARED, "rejected": [SHARED[0], {"from": "gpt", "value": "No"}]},
            ["prompt_ids", "chosen_ids", "rejected_ids"],
        ),
        ({"text": TEXT, "label": 1}, ["tokens", "label"]),
        ({"premise": TEXT, "hypothesis": TEXT, "label": 1}, [*PAIR_COLUMNS, "label"]),
        ({"sentence1": TEXT, "sentence2": TEXT, "score": 0.5}, [*PAIR_COLUMNS, "score"]),
        ({"question1": TEXT, "question2": TEXT}, PAIR_COLUMNS),
        ({"translation": {"en": TEXT, "de": "Die Fähre geht um neun."}}, ["source", "target"]),
    ],
)
def test_no_field_is_lost(record, columns):
    put("data/a.jsonl", [record] * 3)
    proposed()
    assert list(records()[0]) == columns


def test_a_trainer_that_cannot_take_the_data_is_refused(tmp_path):
    put("data/a.jsonl", [chat("Hi", TEXT)])
    done = runs.command(tmp_path, [runs.SHARDSMITH[0], "init", "--for", "nanogpt"], ok=False)
    assert "fine-tuning examples" in done.text and "transformers, trl" in done.text


@pytest.mark.parametrize("names", [["questions"], [f"part-{number}" for number in range(100, 110)]])
def test_layouts_are_told_apart_among_many_files(names):
    for number in range(100):
        put(f"data/part-{number:03d}.jsonl", [chat("Hi", TEXT)])
    for name in names:
        put(f"data/{name}.jsonl", [{"question": "When?", "answer": TEXT}])
    proposed()
    assert trained() == [[TEXT + END]] * (100 + len(names))


@pytest.mark.parametrize("example", [chat("Hi", TEXT), {"question": "When?", "answer": TEXT}], ids=["chat", "plain"])
@pytest.mark.parametrize(("labels", "count"), [([1, 0, None], 2), (["1", "0"], 1), ([0, 1, 2], 3)])
def test_a_label_of_0_marks_a_bad_answer_unless_it_is_one_of_more_classes(example, labels, count):
    put("data/a.jsonl", [example | {"label": label} for label in labels])
    proposed()
    assert trained() == [[TEXT + END]] * count


def test_a_trainer_that_learns_from_bad_answers_keeps_those_with_the_label_0():
    put("data/a.jsonl", [{"prompt": "When?", "completion": TEXT, "label": label} for label in (1, 0)])
    proposed("trl-kto")
    assert [record["label"] for record in records()] == [True, False]


def test_a_history_that_is_plain_text_goes_before_the_question():
    put("data/a.jsonl", [{"history": "Born in Hull.", "question": "When?", "answer": TEXT}])
    proposed()
    assert "Born in Hull.\nWhen?" in shardsmith.open("results").decode(0) and trained() == [[TEXT + END]]


def test_a_history_that_is_plain_text_is_kept_beside_messages():
    put("data/a.jsonl", [chat("Hi", TEXT, history="Born in Hull.")])
    proposed()
    assert records()[0]["history"] == "Born in Hull."


def test_a_field_that_only_one_of_several_layouts_would_keep_is_an_error():
    put("data/a.jsonl", [chat("Hi", TEXT, history="Born in Hull.")])
    put("data/b.jsonl", [{"question": "When?", "answer": TEXT}])
    with pytest.raises(shardsmith.ShardsmithError, match=r"a\.jsonl: its field `history`"):
        proposed()


@pytest.mark.parametrize("second", [f"Sum up: {TEXT}", "Sum up."])
def test_a_prompt_has_its_context_once(second):
    put("data/a.jsonl", [{"prompt": own, "context": TEXT, "response": "Yes"} for own in (f"{TEXT} True?", second)])
    proposed()
    assert [shardsmith.open("results").decode(number).count(TEXT) for number in (0, 1)] == [1, 1]
