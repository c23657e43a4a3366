"""The layout that torchtune's recipes accepted. Since 0.7, their loss compares each position with its own label."""

from itertools import accumulate, pairwise

import pytest
import yaml
from shifted_cases import MARKED, call_for, marked, stored_rows

import runs
from shardsmith import ShardsmithError
from shardsmith.trainers import torchtune
from stage_fixtures import folder  # noqa: F401

PACKED = {"sequence_length": 48, "columns": torchtune.TRAINER.keys["text"]["columns"]}


def text_of(tokens, labels):
    assert all(label in (-100, target) for label, target in zip(labels, [*tokens[1:], -100], strict=True))
    return marked(tokens, [label != -100 for label in labels])


def test_each_label_is_the_next_token_of_an_answer():
    settings = yaml.safe_load(call_for("torchtune"))["dataset"]
    assert settings == {"_component_": "shardsmith.trainers.torchtune.Examples", "path": "results", "packed": False}
    assert sorted(text_of(**row) for row in stored_rows()) == MARKED
    answers = sum(label != -100 for label in stored_rows()[0]["labels"])
    assert f"{answers} trained" in runs.command(".", [runs.SHARDSMITH[0], "inspect", "results", "0"]).text


def test_no_label_reaches_across_the_border_of_a_packed_example():
    assert yaml.safe_load(call_for("torchtune", **PACKED))["dataset"]["packed"] is True
    found = []
    for row in stored_rows():
        assert sum(row["seq_lens"]) == len(row["tokens"]) == 48
        for start, end in pairwise([0, *accumulate(row["seq_lens"])]):
            if set(row["labels"][start:end]) != {-100}:
                assert row["input_pos"][start:end] == list(range(end - start))
                found.append(text_of(row["tokens"][start:end], row["labels"][start:end]))
    assert sorted(found) == MARKED and len(stored_rows()) < len(MARKED)
    with pytest.raises(ShardsmithError, match="`packed: true`"):
        torchtune.Examples(None, "results")


@pytest.mark.parametrize("recipe_shifts", [False, True])
def test_labels_are_shifted_once_whichever_release_reads_them(monkeypatch, recipe_shifts):
    call_for("torchtune")
    monkeypatch.setattr(torchtune, "_recipes_shift_labels", lambda: recipe_shifts)
    examples, found = torchtune.Examples(None, "results"), []
    for number in range(len(examples)):
        tokens, labels = (own.tolist() for own in examples[number].values())
        found.append(text_of(tokens, [*labels[1:], -100] if recipe_shifts else labels))
    assert sorted(found) == MARKED


@pytest.mark.parametrize("changes", [{"columns": {"tokens": "input_ids", "labels": "labels"}}, {"sequence_length": 48}])
def test_there_is_no_call_for_labels_that_are_not_shifted_or_rows_without_borders(changes):
    assert call_for("torchtune", **changes) is None
    with pytest.raises(ShardsmithError, match="lacks torchtune's columns"):
        torchtune.Examples(None, "results")
