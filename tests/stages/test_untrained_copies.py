"""An example that is dropped for its mask is never kept in place of a copy that has something to train on."""

import pytest
from stage_runs import build, put, totals


@pytest.mark.parametrize("dedup", [True, "near"])
def test_the_copy_with_a_completion_within_max_length_stays(model, dedup):
    long = "the ferry leaves at nine and returns by dusk\n" * 5
    late, early = {"q": f"fog\n{long}", "a": "bread"}, {"q": "fog\n", "a": f"{long}bread"}
    put("data/a.jsonl", [late, early, early])
    build(tokenizer=model, prompt="q", completion="a", max_length=20, overlong="truncate", dedup=dedup)
    assert totals() == (3, 1, {"untrained": 1, "duplicate": 1})
