"""The `Trainer` of transformers."""

from shardsmith.trainers.base import Keys, Output, Trainer


def _call(output: Output) -> str | None:
    if not (
        output.config["sequence_length"]
        and any(output.has(own, "input_ids", "labels") for own in output.manifest["formats"])
    ):
        return None
    return f"transformers.Trainer(model, arguments, train_dataset=shardsmith.open({output.literal()}))"


_PARQUET: Keys = {"formats": ["parquet"]}
_TEXT: Keys = {"sequence_length": 1024, "columns": ["input_ids", "attention_mask", "labels"], **_PARQUET}
TRAINER = Trainer(
    "transformers",
    {"text": _TEXT, "labelled text": _PARQUET, "examples": _PARQUET, "pairs": _PARQUET, "ids": _PARQUET},
    _call,
)
