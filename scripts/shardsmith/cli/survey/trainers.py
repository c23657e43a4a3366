"""The settings that `init --for` writes for each trainer. docs/pretraining.md says how to point it at the output."""

from typing import Any, NamedTuple

from shardsmith.core.errors import ShardsmithError

GPT2 = "openai-community/gpt2"
_HOLDINGS = {"text": "plain text", "examples": "fine-tuning examples", "ids": "token ids"}


class Trainer(NamedTuple):
    keys: dict[str, Any]
    takes: tuple[str, ...] = ("text",)
    """What the data may hold, as in `Content.holds`."""
    text_keys: dict[str, Any] | None = None
    """Further keys for plain text alone."""


_MIXED = {"shuffle": True, "validation": 0.005}
TRAINERS = {
    "nanogpt": Trainer({"tokenizer": GPT2, **_MIXED, "formats": ["nanogpt"]}),
    "llmc": Trainer(
        {"tokenizer": GPT2, "bos": True, "eos": False, **_MIXED, "shard_size": "400MB", "formats": ["llmc"]}
    ),
    "megatron": Trainer({"formats": ["megatron"], "megatron": {"merge": True}}),
    "mosaic": Trainer(
        {"formats": ["mds"]}, ("text", "images", "ids", "records"), {"sequence_length": 2048, "shuffle": True}
    ),
    "litgpt": Trainer({**_MIXED, "formats": ["litdata"]}),
    "transformers": Trainer(
        {"formats": ["parquet"]},
        ("text", "examples", "ids"),
        {"sequence_length": 1024, "columns": ["input_ids", "attention_mask", "labels"]},
    ),
    "trl": Trainer({"formats": ["parquet"]}, ("text", "examples", "ids"), {"columns": ["input_ids"]}),
    "lmdb": Trainer({"formats": ["lmdb"], "lmdb": {"value": "pickle", "merge": True}}, ("images", "records")),
}


def keys_for(name: str, holds: str, has_labels: bool, has_validation: bool) -> dict[str, Any]:
    trainer = TRAINERS[name]
    if holds not in trainer.takes:
        others = ", ".join(other for other, own in TRAINERS.items() if holds in own.takes)
        raise ShardsmithError(
            f"--for {name}: this data holds {_HOLDINGS.get(holds, holds)}, which that is not for. Choose from {others}."
        )
    keys = (trainer.text_keys or {} if holds == "text" and not has_labels else {}) | trainer.keys
    return {key: value for key, value in keys.items() if not (key == "validation" and has_validation)}
