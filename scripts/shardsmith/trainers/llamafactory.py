"""LlamaFactory, which takes tokenized data as a folder that `datasets.load_from_disk` opens."""

from shardsmith.core.column_kinds import EMPTY, WHOLE_SEQUENCES
from shardsmith.trainers import sequences
from shardsmith.trainers.base import Keys, Output, Trainer

_PAIR_COLUMNS = {kind: kind for kind in WHOLE_SEQUENCES} | dict.fromkeys(("images", "videos", "audios"), EMPTY)
"""Its collator for pairs asks every record for the last three."""


def _call(output: Output) -> str | None:
    if not output.has("arrow"):
        return None
    if output.columns.items() >= _PAIR_COLUMNS.items():
        stage = "dpo  # or rm"
    elif sequences.fit(output):
        stage = "sft"  # Also for plain text: `pt` replaces the labels, and loses every EOS that is the pad token too.
    else:
        return None
    local, lines = sequences.on_disk(output)
    lines += [f"stage: {stage}", f"tokenized_path: {local.literal()}", "dataset: unused  # required, but not read"]
    if "validation" in output.splits:
        lines.append("eval_dataset: unused")
    return "\n".join(lines)


_PAIRS: Keys = {"columns": _PAIR_COLUMNS, "formats": ["arrow"]}
TRAINER = Trainer("LlamaFactory", {"text": sequences.TEXT, "examples": sequences.EXAMPLES, "pairs": _PAIRS}, _call)
