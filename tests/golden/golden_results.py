"""Run a golden config, and describe what it wrote. Only the command and the public Python API are used."""

import hashlib
import itertools
import json
import re
import subprocess
import sys
from pathlib import Path

import golden_corpus
import golden_inputs
import numpy as np
import yaml
from golden_configs import CONFIGS, EARLIER_RUNS, STREAMS

import shardsmith

PINNED = Path(__file__).parent / "pinned"
STEPS_BEFORE_SAVING = 5


def pinned(name):
    return yaml.safe_load((PINNED / f"{name}.yaml").read_bytes())


def spell(value):
    """Return a record or batch as text that shows its values, their types and the order of the columns."""

    def plain(value):
        if isinstance(value, np.ndarray):
            return {value.dtype.name: value.tolist()}
        return {"bytes": value.hex()}

    return json.dumps(value, default=plain, ensure_ascii=False)


def digest(lines):
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:20]


class GoldenRun:
    """The output of one config. Each method describes one side of it, in plain values."""

    def __init__(self, name, folder):
        self.name, self.config, self.folder = name, CONFIGS[name], folder
        self.formats = self.config.get("formats", ["npz"])
        golden_inputs.write_all(folder)
        golden_corpus.write_all(folder)
        for config in *EARLIER_RUNS.get(name, ()), self.config:
            (folder / "config.yaml").write_text(json.dumps({"shard_size": golden_inputs.SHARD_SIZE, **config}))
            self.shardsmith("run", "config.yaml", "-j", "2")
        self.splits = json.loads((folder / "results/manifest.json").read_bytes())["splits"]

    def shardsmith(self, *arguments):
        command = [Path(sys.executable).with_name("shardsmith"), *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def open(self, split, format):
        return shardsmith.open(self.folder / "results", split, format, allow_pickle=True)

    def records(self, format):
        """`content` is the same in any order, so it tells other records from a mere other order."""
        found = {}
        for split in self.splits:
            lines = list(map(spell, self.open(split, format)))
            found[split] = {
                "count": len(lines),
                "first": lines[0][:90],
                "content": digest(sorted(lines)),
                "order": digest(lines),
            }
        return found

    def counts(self):
        def of(totals):
            dropped = [f"{count} {reason}" for reason, count in sorted(totals["dropped"].items()) if count]
            return ", ".join([f"{totals['read']} read", f"{totals['documents']} documents", *dropped])

        return {
            split: {"all": of(totals), "sources": {name: of(own) for name, own in totals["sources"].items()}}
            for split, totals in self.splits.items()
        }

    def origins(self):
        """Of the first and the last record of each shard."""
        found = {}
        for split in self.splits:
            index = self.open(split, self.formats[0]).index
            numbers = sorted({*index["first_record"], *(index["first_record"] + index["records"] - 1)})
            shown = self.shardsmith("inspect", "results", *map(str, numbers), "--split", split, "--allow-pickle")
            records = re.split(r"^Record \d+ of .*$", shown, flags=re.MULTILINE)[1:]
            found[split] = {
                number: re.findall(r"^(?:From|Tokens \d+-\d+ from) .*$", text, re.MULTILINE)
                for number, text in zip(numbers, records, strict=True)
            }
        return found

    def shards(self):
        """Each shard in index order: its records, then the SHA-256 of its file and of its companions.

        The bytes of Parquet and of compressed npz depend on the versions of libraries, so they are left out.
        """
        unstable = {"parquet", "npz"} if self.config.get("npz", {}).get("compress") else {"parquet"}

        def describe(row):
            paths = [row["path"], *(companion["path"] for companion in row["companions"])]
            hashes = [hashlib.sha256((self.folder / "results" / path).read_bytes()).hexdigest() for path in paths]
            return " ".join([str(row["records"]), *hashes])

        return {
            split: {
                format: list(map(describe, self.open(split, format).index.to_dict("records")))
                for format in self.formats
                if format not in unstable
            }
            for split in self.splits
        }

    def stream(self, name):
        format, method, arguments = STREAMS[self.name][name]
        return getattr(self.open("train", format), method)(**arguments)

    def saved_stream(self, name):
        """The state after a few steps, and the steps before and after it."""
        stream = self.stream(name)
        steps = iter(stream)
        before = digest(map(spell, itertools.islice(steps, STEPS_BEFORE_SAVING)))
        return {"before": before, "state": stream.state_dict(), "after": digest(map(spell, steps))}
