"""llm.c. Its config suits modded-nanogpt too."""

from collections.abc import Iterator
from dataclasses import replace

from shardsmith.core.wording import counted
from shardsmith.trainers import modded_nanogpt
from shardsmith.trainers.base import GPT2, SHUFFLED_WITH_VALIDATION, Output, Row, Trainer

LLMC_BATCH = 8 * 64 * 1024
"""The global batch of llm.c's recipe for GPT-2 on eight GPUs."""


def _call(output: Output) -> str | None:
    """Its loader for GPT-2 reads only uint16, from a local disk, and opens the validation split at the start."""
    if not (output.has("llmc") and "validation" in output.splits and output.bytes_per_id == 2) or not output.is_local:
        return None
    train, validation = (output.argument(split, "llmc", "*.bin") for split in ("train", "validation"))
    return f"./train_gpt2cu -i {train} -j {validation}"


def _warnings(output: Output, index: list[Row]) -> Iterator[str]:
    rows = [row for row in index if row["format"] == "llmc"]
    config, tokenizer = output.config, output.manifest["tokenizer"]
    if "validation" not in output.splits:
        yield "llm.c opens validation shards at its start, and there are none. Set `validation`, for example to 0.005."
    if small := [row for row in rows if row["tokens"] <= LLMC_BATCH]:
        least = min(small, key=lambda row: row["tokens"])
        if sum(row["tokens"] for row in rows if row["split"] == least["split"]) <= LLMC_BATCH:
            cure = "Train with a smaller batch, or give that split more data"
        elif config["shuffle"] is False:
            cure = "`shuffle: true` and a larger `shard_size` make the shards even and large"
        else:
            cure = "Raise `shard_size`"
        yield (
            f"llm.c needs a whole global batch in every shard, often {LLMC_BATCH:,} tokens, and {least['path']} has "
            f"{least['tokens']:,} ({counted(len(small), 'shard')} too small in all). {cure}."
        )
    if not tokenizer:
        return
    if tokenizer["added"]["bos"] is None or tokenizer["added"]["eos"] is not None:
        yield (
            "llm.c and modded-nanogpt expect the end-of-text token before each document, and not after it. "
            "Set `bos: true` and `eos: false`."
        )
    if tokenizer["vocab_size"] <= 1 << 16 and output.bytes_per_id > 2:
        yield "The llmc shards hold uint32, and the loaders for GPT-2 read only uint16. Leave `columns` out."


_KEYS = {"tokenizer": GPT2, "bos": True, "eos": False, **SHUFFLED_WITH_VALIDATION, "shard_size": "400MB"}
TRAINER = Trainer(
    "llm.c", {"text": _KEYS | {"formats": ["llmc"]}}, _call, _warnings, own_format="llmc", fitted=modded_nanogpt.fitted
)
MODDED_NANOGPT = replace(TRAINER, title="modded-nanogpt", call=modded_nanogpt.call, warnings=modded_nanogpt.warnings)
