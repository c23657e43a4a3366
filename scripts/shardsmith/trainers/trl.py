"""The trainers of TRL."""

from shardsmith.trainers.base import Keys, Output, Trainer


def _call(output: Output) -> str | None:
    return None


_PARQUET: Keys = {"formats": ["parquet"]}
_TEXT: Keys = {"columns": ["input_ids"], **_PARQUET}
SFT = Trainer(
    "TRL", {"text": _TEXT, "labelled text": _PARQUET, "examples": _PARQUET, "pairs": _PARQUET, "ids": _PARQUET}, _call
)
