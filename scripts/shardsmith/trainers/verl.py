"""verl, for reinforcement learning. Its reward function gets `data_source`, and the ground truth in `reward_model`."""

from collections.abc import Iterator

from shardsmith.trainers.base import AS_MESSAGES, Keys, Output, Row, Trainer


def _call(output: Output) -> str | None:
    if not (output.has_messages and output.has("parquet", "prompt", "data_source")):
        return None
    held_out = next((split for split in ("validation", "test") if split in output.splits), None)
    files = {"train_files": "train"} | ({"val_files": held_out} if held_out else {})
    settings = (f"data.{key}={output.argument(split, 'parquet', '*.parquet')}" for key, split in files.items())
    return f"python -m verl.trainer.main_ppo {' '.join(settings)}"


def _warnings(output: Output, index: list[Row]) -> Iterator[str]:
    if "reward_model" not in output.columns:
        yield (
            "verl's rewards read the ground truth from `reward_model`, and there is none. "
            "Name the question in `prompt` and the answer in `completion`, and add `reward_model` to `columns`."
        )
    if {"validation", "test"}.isdisjoint(output.splits):
        yield "verl needs `data.val_files`, and nothing is held out. Set `validation`, for example to 0.02."


_PROMPTS: Keys = {**AS_MESSAGES, "columns": ["prompt", "data_source"], "validation": 0.02}
_SOLVED: Keys = {**_PROMPTS, "columns": ["prompt", "data_source", "reward_model"]}
TRAINER = Trainer("verl", {"prompts": _PROMPTS, "examples": _SOLVED}, _call, _warnings)
