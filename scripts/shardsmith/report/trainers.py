"""Warnings of what a trainer's own loader would make of the shards."""

from collections.abc import Iterator
from typing import Any

from shardsmith.core import schemas
from shardsmith.core.wording import counted
from shardsmith.dataset.index import Row

MEGATRON_SEQUENCE, MEGATRON_OPEN_PREFIXES, MEGATRON_MOST_PREFIXES = 8192, 330, 32_766
"""The run does not know the trainer's sequence length, so it assumes a long one. 330 leave room for other files."""
LLMC_BATCH = 8 * 64 * 1024
"""The global batch of llm.c's recipe for GPT-2 on eight GPUs."""
NANOGPT_VOCABULARY = 50_304
"""What nanoGPT assumes without a meta.pkl."""


def warnings(manifest: dict[str, Any], rows: list[Row]) -> Iterator[str]:
    checks = {"megatron": _of_megatron, "llmc": _of_llmc, "nanogpt": _of_nanogpt, "litdata": _of_litdata}
    for format in filter(checks.__contains__, manifest["formats"]):
        yield from checks[format](manifest, [row for row in rows if row["format"] == format])


def _of_megatron(manifest: dict[str, Any], rows: list[Row]) -> Iterator[str]:
    """A split with one prefix is no blend, and a shard without tokens is not among the prefixes."""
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


def _of_llmc(manifest: dict[str, Any], rows: list[Row]) -> Iterator[str]:
    config, tokenizer = manifest["config"], manifest["tokenizer"]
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
    if tokenizer["vocab_size"] <= 1 << 16 and schemas.from_json(manifest["schema"])[0].type.value_type.bit_width > 16:
        yield "The llmc shards hold uint32, and the loaders for GPT-2 read only uint16. Leave `columns` out."


def _of_nanogpt(manifest: dict[str, Any], rows: list[Row]) -> Iterator[str]:
    if not any(row["split"] == "validation" for row in rows):
        yield "nanoGPT reads val.bin at its first step, and there is none. Set `validation`, for example to 0.005."
    if (size := (manifest["tokenizer"] or {}).get("vocab_size", 0)) > NANOGPT_VOCABULARY:
        yield (
            f"nanoGPT assumes at most {NANOGPT_VOCABULARY:,} ids, and the tokenizer has {size:,}. "
            f"Put a meta.pkl with {{'vocab_size': {size}}} beside train.bin."
        )


def _of_litdata(manifest: dict[str, Any], rows: list[Row]) -> Iterator[str]:
    if manifest["formats"]["litdata"].get("compression"):
        yield (
            "litdata deletes each compressed chunk that it has unpacked. To keep a local data set whole, put `local:` "
            "before the folder's absolute path in StreamingDataset, which then unpacks copies in its cache."
        )
