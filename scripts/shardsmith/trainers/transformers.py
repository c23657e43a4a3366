"""The `Trainer` of transformers."""

from shardsmith.trainers.base import PARQUET, Keys, Output, Trainer


def _call(output: Output) -> str | None:
    """A model keeps the documents of a row apart only if it has their positions, no `attention_mask` and no cache."""
    if not output.has("parquet", "input_ids", "labels"):
        return None
    if not output.config["sequence_length"]:
        padded = "data_collator=transformers.DataCollatorForSeq2Seq(tokenizer)"
        return (
            f"rows = {output.loading()}\ntransformers.Trainer(model, arguments, train_dataset=rows, {padded}).train()"
        )
    if not output.has("parquet", "position_ids"):
        call = f"rows = {output.loading()}\ntransformers.Trainer(model, arguments, train_dataset=rows).train()"
        return None if output.shares_rows else call
    return (
        f"rows = {output.loading()}\n"
        'rows = rows.select_columns(["input_ids", "labels", "position_ids"])\n'
        "model.config.use_cache = False\n"
        "transformers.Trainer(model, arguments, train_dataset=rows).train()"
    )


_ROWS: Keys = {"columns": ["input_ids", "labels", "position_ids"], **PARQUET}
_TEXT: Keys = {"sequence_length": 1024, **_ROWS}
_EXAMPLES: Keys = {"sequence_length": 4096, **_ROWS}
TRAINER = Trainer(
    "transformers", {"text": _TEXT, "labelled text": PARQUET, "examples": _EXAMPLES, "ids": PARQUET}, _call
)
