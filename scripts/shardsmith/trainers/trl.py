"""The trainers of TRL. Each cuts or drops what is longer than 1,024 tokens, unless it has `max_length=None`."""

from shardsmith.dataset.manifest import has_sentence_pairs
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
    if not output.has("parquet", "input_ids") or output.shares_rows or has_sentence_pairs(output.manifest):
        return None
    has_labels = output.has("parquet", "labels")
    if output.config["sequence_length"]:
        reads = has_labels and "position_ids" not in output.columns.values()
    else:
        reads = has_labels or not ("labels" in output.columns or output.count("trained"))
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
    """It ignores the columns `tools` and `chat_template_kwargs`."""
    has_prompts = output.has_messages and output.has("parquet", "prompt")
    others = {"completion", "chosen", "messages", "reward_model", "tools", "chat_template_kwargs"}
    if not has_prompts or others & set(output.columns.values()):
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
