"""A repair plans from the manifest's config, and goes on only if that gives the plan of the run."""

import pytest
from stage_runs import put

from shardsmith.pipeline.config import validate
from shardsmith.pipeline.planning import Plan

STEPS = ["fineweb", "gopher_quality", {"fineweb2": {"language": "deu_Latn"}}]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        *({key: [step]} for key in ("filters", "steps") for step in STEPS),
        {"input": [{"path": "data", "filters": ["fineweb"], "weight": 1}], "dedup": "near"},
        {"steps": ["dedup_lines", "dedup_substrings", "redact", {"top": {"by": "n", "share": 1}}]},
    ],
    ids=str,
)
def test_the_stored_config_gives_the_same_plan(settings, model):
    put("data/a.jsonl", [{"text": "Some words.", "n": 1}])
    config = validate({"input": "data", "tokenizer": model, **settings})
    assert Plan(validate(config.model_dump(mode="json"))).index_id == Plan(config).index_id
