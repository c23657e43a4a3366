"""nanotron."""

from shardsmith.trainers.base import Output, Trainer


def _call(output: Output) -> str | None:
    """The keys of a data stage's `dataset`."""
    if not (output.has("nanotron") and output.manifest["tokenizer"]):
        return None
    return (
        "dataset:\n"
        f"  dataset_folder: {output.literal('train', 'nanotron')}\n"
        f"  tokenizer_name: {output.literal('tokenizer')}\n"
        f"  vocab_size: {output.manifest['tokenizer']['vocab_size']}\n"
        f"  token_size_in_bytes: {output.bytes_per_id}"
    )


# nanotron reads each file from start to end, so the documents have to be shuffled beforehand.
TRAINER = Trainer("nanotron", {"text": {"shuffle": True, "formats": ["nanotron"]}}, _call)
