import re
import sys

import pytest

import runs
from shardsmith.core.errors import ShardsmithError
from shardsmith.pipeline.config import validate

LEAST = {"input": "data", "tokenizer": "sp.model"}


def test_the_schema_file_is_up_to_date():
    generated = runs.command(runs.ROOT, [sys.executable, "workflow/schemas/generate.py"]).text
    assert (runs.ROOT / "workflow/schemas/config.schema.json").read_text() == generated


@pytest.mark.parametrize(("given", "seed"), [(False, None), ("false", None), (True, 0), (0, 0), (1, 1), (7, 7)])
def test_shuffle_is_true_or_a_seed(given, seed):
    assert validate({**LEAST, "shuffle": given}).seed == seed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shard_size": "big"}, "`shard_size`: 'big' is not a size"),
        ({"formats": ["npy"]}, "`formats[0]`: 'npy' will not do"),
        ({"input": [{"path": "a", "txet": "b"}]}, "`input[0]`: unknown key `txet`. Did you mean `text`?"),
        ({"input": []}, "`input`"),
        ({"tokenizer": {"train": "bpe", "vocab": 5}}, "Did you mean `vocab_size`?"),
        ({"lmdb": {"merge": "maybe"}}, "`lmdb.merge`"),
        ({"encoding": "utf-9"}, "is not an encoding"),
        ({"packing": "pad"}, "Set `sequence_length`"),
        ({"columns": ["label"]}, "`tokenizer: none`"),
        ({"tokenizer": "none", "bos": True}, "needs a tokenizer"),
        ({"validation": 10}, "`validation`: 10 will not do"),
        ({"shuffle": "often"}, "true, false or a whole number"),
    ],
)
def test_a_wrong_value_names_its_key(change, message):
    with pytest.raises(ShardsmithError, match=re.escape(message)):
        validate({**LEAST, **change})
