"""Megatron-LM and Megatron Core."""

from collections.abc import Iterator

from shardsmith.core.wording import counted
from shardsmith.trainers.base import Output, Row, Trainer

MEGATRON_SEQUENCE, MEGATRON_OPEN_PREFIXES, MEGATRON_MOST_PREFIXES = 8192, 330, 32_766
"""The run does not know the trainer's sequence length, so it assumes a long one. 330 leave room for other files."""


def _call(output: Output) -> str | None:
    """With --data-path, Megatron would cut validation and test data from the train split, and ignore ours."""
    if not (output.has("megatron") and output.is_local):
        return None
    return " \\\n".join(
        f'--{flag}-data-path $(cd {output.argument()} && sed "s|^|$PWD/|" {split}/megatron-prefixes.txt)'
        for split, flag in {"train": "train", "validation": "valid", "test": "test"}.items()
        if split in output.splits
    )


def _warnings(output: Output, index: list[Row]) -> Iterator[str]:
    """A split with one prefix is no blend, and a shard without tokens is not among the prefixes."""
    rows = [row for row in index if row["format"] == "megatron"]
    splits: dict[str, list[int]] = {}
    for row in rows:
        splits.setdefault(row["split"], []).extend(filter(None, [row["tokens"]]))
    blends = {split: sizes for split, sizes in splits.items() if len(sizes) > 1}
    if not blends:
        return
    split = max(blends, key=lambda split: len(blends[split]))
    problems = ["without weights it stops after one epoch"]
    if (least := min(map(min, blends.values()))) <= MEGATRON_SEQUENCE:
        problems.append(f"it fails on a prefix shorter than one sequence, and one has {counted(least, 'token')}")
    if (count := sum(map(len, splits.values()))) > MEGATRON_OPEN_PREFIXES:
        problems.append(f"it holds {3 * count:,} files open, where `ulimit -n` is often 1024")
    if len(blends[split]) > MEGATRON_MOST_PREFIXES:
        problems.append(f"it takes at most {MEGATRON_MOST_PREFIXES:,}")
    yield (
        f"Megatron has to blend the {len(blends[split]):,} prefixes of the split {split}: {'; '.join(problems)}. "
        "Set `megatron: {merge: true}` for one prefix per split."
    )


TRAINER = Trainer("Megatron", {"text": {"formats": ["megatron"], "megatron": {"merge": True}}}, _call, _warnings)
