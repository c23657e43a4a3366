"""nanoGPT."""

from collections.abc import Iterator

from shardsmith.trainers.base import GPT2, SHUFFLED_WITH_VALIDATION, Output, Row, Trainer

NANOGPT_VOCABULARY = 50_304
"""What nanoGPT assumes without a meta.pkl."""


def _call(output: Output) -> str | None:
    if not (output.has("nanogpt") and "validation" in output.splits) or not output.is_local:
        return None
    return f'python train.py --dataset="$(realpath {output.argument("nanogpt")})"'


def _warnings(output: Output, index: list[Row]) -> Iterator[str]:
    if not any(row["split"] == "validation" for row in index):
        yield "nanoGPT reads val.bin at its first step, and there is none. Set `validation`, for example to 0.005."
    if (size := (output.manifest["tokenizer"] or {}).get("vocab_size", 0)) > NANOGPT_VOCABULARY:
        yield (
            f"nanoGPT assumes at most {NANOGPT_VOCABULARY:,} ids, and the tokenizer has {size:,}. "
            f"Put a meta.pkl with {{'vocab_size': {size}}} beside train.bin."
        )


_KEYS = {"tokenizer": GPT2, **SHUFFLED_WITH_VALIDATION, "formats": ["nanogpt"]}
TRAINER = Trainer("nanoGPT", {"text": _KEYS}, _call, _warnings, own_format="nanogpt")
