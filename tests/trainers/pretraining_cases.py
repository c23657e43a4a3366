"""From data to the call that a run prints, by way of `init --for`."""

import json
import re
import textwrap

import yaml

import runs

MODELS = runs.ROOT / "tests/golden/models"
BPE = str(MODELS / "bpe.model")


def init_and_run(folder, trainer, records, **changes):
    """Return what the run prints."""
    runs.write(folder / "data/a.jsonl", "".join(json.dumps(record) + "\n" for record in records).encode())
    runs.command(folder, [runs.BIN / "shardsmith", "init", "data", "--for", trainer])
    return runs.run(folder, yaml.safe_load((folder / "config.yaml").read_text()) | changes).text


def call_in(printed, title):
    found = re.search(rf"^For {title}:\n((?:    .*\n)+)", printed, re.MULTILINE)
    return found and textwrap.dedent(found[1]).rstrip()
