"""Axolotl."""

from shardsmith.trainers import sequences
from shardsmith.trainers.base import Output, Trainer


def _call(output: Output) -> str | None:
    """Its own preparation drops long examples, and keeps a copy that it goes on using when the data set changes."""
    if not ((output.has("arrow") or output.has("parquet")) and sequences.fit(output)):
        return None
    local, lines = sequences.on_disk(output)
    for key, split in ("datasets", "train"), ("test_datasets", "validation"):
        if split in output.splits:
            # `load_dataset` calls a folder of Parquet files `train`, whichever split it is.
            path = local.literal(split) if output.has("arrow") else local.literal(split, "parquet")
            lines.append(f"{key}: [{{path: {path}, split: train, type: null}}]")
    return "\n".join([*lines, "skip_prepare_dataset: true", "sample_packing: false"])


TRAINER = Trainer("Axolotl", {"text": sequences.TEXT, "examples": sequences.EXAMPLES}, _call)
