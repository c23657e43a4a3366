"""What LlamaFactory and Axolotl share: each record is one sequence, which their collators pad as it is."""

from dataclasses import replace

from shardsmith.trainers.base import Keys, Output

COLUMNS = ["input_ids", "attention_mask", "labels"]
EXAMPLES: Keys = {"columns": COLUMNS, "formats": ["arrow"]}
TEXT: Keys = {"sequence_length": 2048, **EXAMPLES}


def fit(output: Output) -> bool:
    """Any further column would be passed to the model, and examples that share a row would attend to each other."""
    return output.columns == {name: name for name in COLUMNS} and not output.shares_rows


def on_disk(output: Output) -> tuple[Output, list[str]]:
    """Return the output in a local folder, and the lines of YAML that tell how it gets there."""
    if "://" not in output.place:
        return output, []
    return replace(output, place="results"), [f"# First: aws s3 sync {output.argument()} results"]
