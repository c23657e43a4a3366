"""The layout that Megatron Bridge's loader accepted. It shifts the ids of each sequence itself, but not the mask."""

from itertools import pairwise

import pytest
from shifted_cases import MARKED, RECORDS, call_for, marked, stored_rows
from stage_runs import put

from stage_fixtures import folder  # noqa: F401

PAD = "<|im_end|>"


@pytest.mark.parametrize("length", [48, 4096])
def test_the_mask_at_each_place_says_whether_the_next_token_is_trained(length):
    call = call_for("megatron-bridge", sequence_length=length)
    assert f"packed_sequence_size={length}," in call and 'packed_train_data_path="results/train/parquet"' in call
    assert "do_validation=False" in call and "packed_val_data_path" not in call
    found = []
    for row in stored_rows():
        assert list(row) == ["input_ids", "loss_mask", "seq_start_id"]
        ids, mask, starts = row.values()
        assert starts[0] == 0 and len(ids) == length
        texts = [marked(ids[start:end], mask[start:end]) for start, end in pairwise([*starts, length])]
        last, bracket, padding = texts.pop().rpartition("]")
        assert not padding.replace(PAD, "")
        found += [*texts, last + bracket]
    assert sorted(found) == MARKED and len(stored_rows()) < len(MARKED)


def test_the_call_names_the_validation_split():
    put("data/validation.jsonl", RECORDS[:1])
    call = call_for("megatron-bridge")
    assert "do_validation=True" in call and 'packed_val_data_path="results/validation/parquet"' in call


def test_there_is_no_call_for_a_mask_that_is_not_shifted():
    columns = {"input_ids": "input_ids", "loss_mask": "loss_mask", "seq_start_id": "seq_starts"}
    assert call_for("megatron-bridge", columns=columns) is None
