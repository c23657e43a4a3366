"""modded-nanogpt, which reads llm.c's files and asks more of them."""

from collections.abc import Iterator
from math import ceil

from shardsmith.trainers.base import Corpus, Keys, Output, Row

VALIDATION_TOKENS, VALIDATION_BATCH = 10_485_760, 2_097_152
END_OF_TEXT = 50_256
"""It finds the start of a document by this id."""
SHORTEST_MEAN = 384
"""It has room for 128 documents in a batch of 49,152 tokens."""
_HELD_OUT_BYTES = 5 * (VALIDATION_TOKENS + VALIDATION_BATCH)
"""GPT-2's tokens average under five bytes. One batch is to spare."""
_LARGEST_SHARE = 0.25
"""A corpus that would have to give up more is too small. Less also fits into one shard of a third of the input."""


def fitted(corpus: Corpus) -> Keys:
    """Hold out enough, and make several train shards, if the corpus is large enough for that."""
    share = max(0.005, ceil(1000 * _HELD_OUT_BYTES / corpus.text_bytes) / 1000)
    if share >= _LARGEST_SHARE:
        return {}
    return {"validation": share, "shard_size": f"{min(400, int(corpus.bytes / 3e6))}MB"}


def _has_its_tokens(output: Output) -> bool:
    tokenizer = output.manifest["tokenizer"]
    return bool(
        output.has("llmc") and tokenizer and tokenizer["added"]["bos"] == END_OF_TEXT and output.bytes_per_id == 2
    )


def _lacks(index: list[Row]) -> Iterator[str]:
    train, validation = (
        [row["tokens"] for row in index if (row["format"], row["split"]) == ("llmc", split)]
        for split in ("train", "validation")
    )
    # It takes whole batches from each shard, and only while two more tokens follow.
    usable = sum(max(0, tokens - 2) // VALIDATION_BATCH * VALIDATION_BATCH for tokens in validation)
    if usable < VALIDATION_TOKENS:
        yield (
            f"{VALIDATION_TOKENS:,} validation tokens, in whole batches of {VALIDATION_BATCH:,} from each shard, and "
            f"gets {usable:,} of the {sum(validation):,} here (raise `validation` and set `shuffle`, or add data)"
        )
    if len(train) < 2:
        yield "two train shards, and there is one (lower `shard_size`)"


def call(output: Output) -> str | None:
    if not _has_its_tokens(output) or not output.is_local:
        return None
    if output.manifest["splits"].get("validation", {}).get("tokens", 0) < VALIDATION_TOKENS or any(
        _lacks(output.index)
    ):
        return None
    return (
        "# In the class Hyperparameters of train_gpt.py:\n"
        f"train_files: str = {output.literal('train', 'llmc', '*.bin')}\n"
        f"val_files: str = {output.literal('validation', 'llmc', '*.bin')}"
    )


def warnings(output: Output, index: list[Row]) -> Iterator[str]:
    if not _has_its_tokens(output):
        return
    train = output.manifest["splits"]["train"]
    if lacks := list(_lacks(index)):
        yield f"modded-nanogpt cannot read this data set. It needs {'. It also needs '.join(lacks)}."
    elif (mean := train["tokens"] // train["documents"]) < SHORTEST_MEAN:
        yield (
            f"modded-nanogpt fails on a batch whose documents average under about {SHORTEST_MEAN} tokens, and these "
            f"average {mean:,}. Join short documents, or raise `max_num_docs` in its data generator."
        )
