"""The trainers of TRL. Each cuts or drops what is longer than 1,024 tokens, unless it has `max_length=None`."""

from shardsmith.trainers.base import AS_MESSAGES, PARQUET, Keys, Output, Trainer


def _training(output: Output, name: str, settings: str = "max_length=None", more: str = "") -> str:
    trainer = f"trl.{name}Trainer(model, args=trl.{name}Config({settings}), train_dataset=rows{more})"
    return f"rows = {output.loading()}\n{trainer}.train()"


def _sft(output: Output) -> str | None:
    if output.has("parquet", "messages") and not output.count("context_turns"):
        return _training(output, "SFT", "max_length=None, assistant_only_loss=True") if output.has_messages else None
    if output.has("parquet", "prompt", "completion") and "label" not in output.columns:
        return _training(output, "SFT") if output.has_messages else None
    if output.has("parquet", "input_ids", "labels", "seq_lengths"):
        return _training(output, "SFT", "max_length=None, padding_free=True")
    if output.config["sequence_length"]:
        reads = output.has("parquet", "input_ids", "labels") and "position_ids" not in output.columns.values()
    else:
        reads = output.has("parquet", "input_ids") and (output.has("parquet", "labels") or not output.count("trained"))
    return _training(output, "SFT") if reads else None


def _reward(output: Output) -> str | None:
    """It ignores `prompt_ids`, so it must have the whole sequences."""
    kinds = [output.columns.get(f"{side}_ids") for side in ("chosen", "rejected")]
    has_ids = output.has("parquet") and kinds == ["chosen_input_ids", "rejected_input_ids"]
    return _training(output, "Reward") if has_ids else None


def _dpo(output: Output) -> str | None:
    return _training(output, "DPO") if output.has_messages and output.has("parquet", "chosen", "rejected") else None


def _kto(output: Output) -> str | None:
    has_labels = output.has_messages and output.has("parquet", "prompt", "completion", "label")
    return _training(output, "KTO") if has_labels else None


def _grpo(output: Output) -> str | None:
    has_prompts = output.has_messages and output.has("parquet", "prompt")
    if not has_prompts or {"completion", "chosen", "messages", "reward_model"} & set(output.columns.values()):
        return None
    return _training(output, "GRPO", "", ", reward_funcs=reward")


_TEXT: Keys = {"columns": ["input_ids"], **PARQUET}
_WHOLE_SIDES: Keys = {"columns": {"chosen_ids": "chosen_input_ids", "rejected_ids": "rejected_input_ids"}, **PARQUET}
_LABELLED: Keys = {**AS_MESSAGES, "columns": ["prompt", "completion", "label"]}
_SOLVED: Keys = {**AS_MESSAGES, "columns": ["prompt", "solution"]}

SFT = Trainer("TRL", {"text": _TEXT, "labelled text": PARQUET, "examples": PARQUET, "ids": PARQUET}, _sft)
REWARD = Trainer("TRL's reward trainer", {"pairs": _WHOLE_SIDES}, _reward)
DPO = Trainer("TRL's DPO", {"pairs": AS_MESSAGES}, _dpo)
KTO = Trainer("TRL's KTO", {"labelled answers": _LABELLED}, _kto)
GRPO = Trainer("TRL's GRPO", {"prompts": AS_MESSAGES, "examples": _SOLVED}, _grpo)
