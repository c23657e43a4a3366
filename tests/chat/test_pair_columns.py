"""`columns` for preference pairs, and for examples without `sequence_length`."""

from pathlib import Path

import pytest
from chat_cases import END, chat, model, template
from stage_runs import build, failure, put, records, refusal

import runs
import shardsmith

PAIRS = [
    {"prompt": "When does the ferry leave?", "chosen": "At nine.", "rejected": "It never does, I fear."},
    {"prompt": "Sky?", "chosen": "Blue, most of the time.", "rejected": "Green."},
]
PARTS = ["prompt_ids", "chosen_ids", "rejected_ids"]
WHOLE = [f"{side}_{kind}" for side in ("chosen", "rejected") for kind in ("input_ids", "attention_mask", "labels")]
RENAMED = {"chosen_ids": "chosen_input_ids", "rejected_ids": "rejected_input_ids"}


def as_chat(rows, **config):
    put("data/a.jsonl", rows)
    return {"tokenizer": model(), "chat": True, **config}


def lists():
    return [{name: list(values) for name, values in record.items()} for record in records()]


def test_a_whole_sequence_is_the_prompt_and_one_answer():
    build(**as_chat(PAIRS, columns=PARTS + WHOLE))
    for pair, record in zip(PAIRS, lists(), strict=True):
        for side in "chosen", "rejected":
            prompt, answer = record["prompt_ids"], record[f"{side}_ids"]
            assert (
                shardsmith.open("results").tokenizer.decode(answer, keep_special_tokens=True).strip()
                == pair[side] + END
            )
            assert record[f"{side}_input_ids"] == prompt + answer
            assert record[f"{side}_labels"] == [-100] * len(prompt) + answer
            assert record[f"{side}_attention_mask"] == [1] * len(prompt + answer)


def test_renamed_pairs_are_still_known_as_pairs():
    build(**as_chat(PAIRS, columns=RENAMED))
    assert list(lists()[0]) == list(RENAMED)
    shown = runs.command(".", [runs.SHARDSMITH[0], "inspect", "results", "0"]).text
    assert "Column chosen_ids" in shown and "Column rejected_ids" in shown
    assert "results: holds preference pairs" in failure(input="results", tokenizer=model(), output="again")


@pytest.mark.parametrize(("columns", "counted"), [(None, PARTS), (WHOLE, WHOLE[::3]), (RENAMED, list(RENAMED))])
def test_totals_count_all_the_ids_of_a_pair(columns, counted):
    build(**as_chat(PAIRS, columns=columns, shuffle=columns is WHOLE, formats=["parquet", "mds"]))
    stored = sum(len(record[name]) for record in lists() for name in counted)
    data = shardsmith.open("results")
    totals = data.manifest["splits"]["train"]
    assert totals["tokens"] == totals["sources"]["data"]["tokens"] == stored
    assert set(data.index.groupby("format")["tokens"].sum()) == {stored}
    if columns is None:
        assert (
            f"longest {max(sum(map(len, own.values())) for own in lists())}." in Path("results/report.html").read_text()
        )
        runs.command(".", [runs.SHARDSMITH[0], "verify", "results"])
    with pytest.raises(shardsmith.ShardsmithError, match="holds preference pairs"):
        data.windows(4, 1)


def test_only_a_plain_prompt_is_told_to_end_with_a_line_end(capsys):
    answer = "{% generation %}{{ messages[1].content }}{{ eos_token }}{% endgeneration %}"
    glued = template("{{ messages[0].content }}{% if messages[1] %}" + answer + "{% endif %}")
    build(**as_chat([chat("The sky is ", "blue")], chat=glued))
    warned = capsys.readouterr().err
    assert "spans the start of the answer" in warned and "line end" not in warned
    put("data/a.jsonl", [{"q": "The sky is ", "a": "blue"}])
    build(tokenizer=model(), prompt="q", completion="a")
    assert "end the prompt with a line end" in capsys.readouterr().err


def test_examples_have_an_attention_mask_without_rows():
    build(
        **as_chat(
            [chat("Sky?", "Blue."), chat("Why?", "Light scatters.")], columns=["input_ids", "attention_mask", "labels"]
        )
    )
    assert [own["attention_mask"] for own in lists()] == [[1] * len(own["input_ids"]) for own in lists()]


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [
        (PAIRS, ["input_ids", "labels"], "Preference pairs have no column `input_ids`"),
        (PAIRS, [*PARTS, "labels"], "a preference pair has no column `labels`"),
        (PAIRS, PARTS[1:], "no place for the prompt with the chosen answer"),
        (PAIRS, WHOLE[:3], "no place for the prompt with the rejected answer"),
        (PAIRS, [*PARTS, "chosen_labels"], "Add `chosen_input_ids`"),
        ([chat("Sky?", "Blue.")], WHOLE, "`chosen_input_ids` belongs to preference pairs"),
        ([chat("Sky?", "Blue.")], ["attention_mask"], "Add `input_ids`"),
    ],
)
def test_columns_that_do_not_suit_the_data_are_refused(rows, columns, message):
    assert message in refusal(**as_chat(rows, columns=columns))
