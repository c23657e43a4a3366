"""nanochat, which trains its own tokenizer and so takes text."""

from collections.abc import Iterator

from shardsmith.core.wording import counted
from shardsmith.trainers.base import SHUFFLED_WITH_VALIDATION, Corpus, Keys, Output, Row, Trainer

RANKS = 8
"""Of nanochat's own recipe. Each needs a row group of each split, and so a document."""
_VALIDATION_BYTES = 200_000


def _call(output: Output) -> str | None:
    """nanochat keeps checkpoints beside its data, so it gets a folder of its own with a link."""
    if not (output.has("nanochat") and "validation" in output.splits) or not output.is_local:
        return None
    return (
        'export NANOCHAT_BASE_DIR="$PWD/nanochat-run" && mkdir -p "$NANOCHAT_BASE_DIR"\n'
        f'ln -sfn "$(realpath {output.argument("nanochat")})" "$NANOCHAT_BASE_DIR/base_data_climbmix"\n'
        "python -m scripts.tok_train && python -m scripts.base_train"
    )


def _warnings(output: Output, index: list[Row]) -> Iterator[str]:
    for split, cure in ("train", "Give it more data"), ("validation", "Set `validation` to a larger share"):
        if (count := output.manifest["splits"].get(split, {}).get("records", 0)) < RANKS:
            yield (
                f"nanochat waits forever unless each of its ranks, often {RANKS}, gets a document of each split, and "
                f"{split} has {counted(count, 'document')}. {cure}."
            )


def _fitted(corpus: Corpus) -> Keys:
    """Give the text its name, and hold out enough of a small corpus for every rank."""
    share = round(min(0.1, _VALIDATION_BYTES / corpus.text_bytes), 3)
    columns = ["text"] if corpus.field == "text" else {"text": corpus.field}
    return {"columns": columns, "validation": max(share, SHUFFLED_WITH_VALIDATION["validation"])}


# Without a tokenizer, only a filter drops the records whose text is null or blank.
_TEXT: Keys = {"tokenizer": "none", "filters": [{"length": {"min_words": 1}}]}
_KEYS = {**_TEXT, "shuffle": True, "formats": ["nanochat"]}
TRAINER = Trainer("nanochat", {"text": _KEYS}, _call, _warnings, own_format="nanochat", fitted=_fitted)
