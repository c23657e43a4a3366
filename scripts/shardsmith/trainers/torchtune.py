"""The fine-tuning recipes of torchtune, whose own data sets all tokenize. `Examples` hands them our ids instead."""

from typing import Any

from shardsmith.core.column_kinds import NOT_TRAINED
from shardsmith.core.errors import ShardsmithError
from shardsmith.trainers.base import Keys, Output, Trainer

_COLUMNS = {"tokens": "input_ids", "labels": "shifted_labels"}
_BORDERS = {"input_pos": "position_ids", "seq_lens": "seq_lengths"}


class Examples:
    """The `_component_` of a recipe's `dataset`. The recipe passes its tokenizer, and picks a collator by `packed`."""

    def __init__(self, tokenizer: object, path: str, split: str = "train", packed: bool = False) -> None:
        from shardsmith.dataset.reader import Dataset

        self._data, self.packed = Dataset(path, split), packed
        is_packed = _is_packed(Output(path, self._data.manifest))
        if is_packed is None:
            raise ShardsmithError(f"{path}: lacks torchtune's columns. Make it with `shardsmith init --for torchtune`.")
        if is_packed != packed:
            raise ShardsmithError(
                f"{path}: holds {'packed rows' if is_packed else 'single examples'}. "
                f"Give the recipe's `dataset` `packed: {str(is_packed).lower()}`."
            )
        self._recipe_shifts = _recipes_shift_labels()

    def __len__(self) -> int:
        return len(self._data)

    def __getitem__(self, number: int) -> dict[str, Any]:
        import numpy as np

        record = self._data[number]
        values = {name: np.array(record[name], np.int64) for name in (_COLUMNS | _BORDERS if self.packed else _COLUMNS)}
        if self._recipe_shifts:
            values["labels"] = np.insert(values["labels"][:-1], 0, NOT_TRAINED)
        if not self.packed:
            return values
        import torch

        return {name: torch.from_numpy(own) for name, own in values.items()}


def _recipes_shift_labels() -> bool:
    """Up to 0.6 the recipes shift the labels, and later the data sets do. A checkout has no version to go by."""
    from torchtune.datasets._sft import SFTTransform

    labels = SFTTransform(model_transform=lambda sample: {"tokens": [1, 2], "mask": [False, False]})({})["labels"]
    return bool(labels[0] == 1)


def _is_packed(output: Output) -> bool | None:
    """Return None if torchtune cannot read the output. Rows of several examples must say where each starts."""
    config = output.manifest["config"]
    if not (config and output.columns.items() >= _COLUMNS.items()):
        return None
    if output.columns.items() >= _BORDERS.items():
        return True
    return None if config["sequence_length"] and config["packing"] != "pad" else False


def _call(output: Output) -> str | None:
    if "train" not in output.splits or (is_packed := _is_packed(output)) is None:
        return None
    packed = str(is_packed).lower()
    return f"dataset: {{_component_: {__name__}.Examples, path: {output.literal()}, packed: {packed}}}"


_EXAMPLES: Keys = {"columns": _COLUMNS, "formats": ["parquet"]}
_TEXT: Keys = {"sequence_length": 4096, "columns": _COLUMNS | _BORDERS, "formats": ["parquet"]}
TRAINER = Trainer("torchtune", {"examples": _EXAMPLES, "text": _TEXT}, _call)
