"""Fine-tuning with Megatron Bridge, which reads packed rows from a folder of Parquet files of any names."""

from shardsmith.trainers.base import Keys, Output, Trainer

_COLUMNS = {"input_ids": "input_ids", "loss_mask": "shifted_loss_mask", "seq_start_id": "seq_starts"}


def _call(output: Output) -> str | None:
    if not (output.has("parquet") and output.columns.items() >= _COLUMNS.items()):
        return None
    length, has_validation = output.config["sequence_length"], "validation" in output.splits
    lines = [
        "from megatron.bridge.data.builders import GPTSFTDatasetConfig",
        "from megatron.bridge.data.packing import PackedSequenceSpecs",
        "config.dataset = GPTSFTDatasetConfig(",
        f"    dataset_root={output.literal()},",
        f"    seq_length={length},",
        f"    do_validation={has_validation},",
        "    do_test=False,",
        "    enable_offline_packing=True,",
        "    offline_packing_specs=PackedSequenceSpecs(",
        f"        packed_sequence_size={length},",
        f"        packed_train_data_path={output.literal('train', 'parquet')},",
        *[f"        packed_val_data_path={output.literal('validation', 'parquet')},"] * has_validation,
        "    ),",
        ")",
    ]
    return "\n".join(lines)


_EXAMPLES: Keys = {"sequence_length": 4096, "packing": "best-fit", "columns": _COLUMNS, "formats": ["parquet"]}
TRAINER = Trainer("Megatron Bridge", {"examples": _EXAMPLES}, _call)
