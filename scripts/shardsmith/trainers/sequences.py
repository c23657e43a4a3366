"""What LlamaFactory and Axolotl share: each record is one sequence, which their collators pad as it is."""

from dataclasses import replace

from shardsmith.trainers.base import Keys, Output

COLUMNS = ["input_ids", "attention_mask", "labels"]
EXAMPLES: Keys = {"columns": COLUMNS, "formats": ["arrow"]}
TEXT: Keys = {"sequence_length": 2048, **EXAMPLES}


def fit(output: Output) -> bool:
    """Any further column would be passed to the model, and examples that share a row would attend to each other."""
    has_examples = any("trained" in split["other"] for split in output.manifest["splits"].values())
    are_packed = output.config["sequence_length"] and output.config["packing"] != "pad"
    return output.columns == {name: name for name in COLUMNS} and not (has_examples and are_packed)


def on_disk(output: Output) -> tuple[Output, list[str]]:
    """Return the output in a local folder, and the lines of YAML that tell how it gets there."""
    if "://" not in output.place:
        return output, []
    return replace(output, place="results"), [f"# First: aws s3 sync {output.argument()} results"]
