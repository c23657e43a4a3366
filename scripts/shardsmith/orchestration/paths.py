"""The paths of every rule's outputs and log. They follow from the config alone, so parsing needs no plan."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from shardsmith.core.files import WORK
from shardsmith.engine.rules import RULES
from shardsmith.steps.publish import INDEX, TOKENIZER

CHECKPOINTS = AWAIT_INPUTS, SIZES = "await_inputs", "sizes"
SINGLE_RULES = (INDEX.name, TOKENIZER.name, *CHECKPOINTS)
"""Rules with one job and no wildcard, which can therefore be named as targets.

A job's id is not known while the Snakefile is parsed. So these rules declare a marker at a fixed path, and the
controller has them run when the marker does not belong to the current plan.
"""


class Paths(NamedTuple):
    output: str
    """The folder in which the data set is built."""
    cache: str
    formats: list[str]
    tokenizes: bool
    is_remote: bool

    def output_of(self, rule: str, key: str = "main") -> str:
        """Return an output of a rule with many jobs, as a pattern for Snakemake."""
        return f"{self.cache}/{RULES[rule].outputs[key]}"

    def log(self, rule: str, id: str = "{id}") -> str:
        """Return the file in which a job leaves its messages."""
        return f"{self._work('logs')}/{id}.{rule}.log"

    def marker(self, rule: str) -> str:
        """Return the output of one of `SINGLE_RULES`."""
        return f"{self._work('targets')}/{rule}"

    def single_log(self, rule: str) -> str:
        return self.log(rule, rule)

    def parse_log(self, log: str) -> tuple[str, str] | None:
        """Return the rule and the id of the job with this log. For one of `SINGLE_RULES`, both are its name."""
        folder, _, name = log.rpartition("/")
        if folder != self._work("logs"):
            return None
        parts = name.split(".")
        return parts[-2], parts[0]

    @property
    def page(self) -> str:
        """A copy of report.html for `snakemake --report`."""
        return self.marker("report.html")

    @property
    def manifest(self) -> str:
        return str(Path(self.output, "manifest.json"))

    def published(self) -> re.Pattern[str]:
        """Return a pattern for the data set's files and folders. On S3, only the manifest has a local copy."""
        names = [r"manifest\.json"]
        if not self.is_remote:
            formats = "|".join(self.formats)
            names += [r"index\.parquet", r"report\.html", r"rejected\.jsonl", rf"[\w-]+/(?:{formats})(?:[-/].*)?"]
            names += ["tokenizer(?:/.*)?"] * self.tokenizes
        return re.compile(f"{re.escape(self.manifest.removesuffix('manifest.json'))}(?:{'|'.join(names)})")

    def _work(self, name: str) -> str:
        return f"{WORK}/{name}" if self.output == "." else os.path.join(self.output, WORK, name)
