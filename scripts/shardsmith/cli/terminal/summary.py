"""The last lines of a run that has succeeded."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from shardsmith import trainers
from shardsmith.cli.terminal.progress import RuleProgress
from shardsmith.core.wording import counted, elapsed, percent
from shardsmith.dataset import manifest
from shardsmith.report.totals import Totals, by_split


def totals(output: Path) -> list[str]:
    return [f"{name}: {_figures(split)}" for name, split in by_split(manifest.read(output)).items()]


def _figures(split: Totals) -> str:
    written = counted(split.documents, "document")
    if repeats := split.other.get("repeats"):
        written += f" and {counted(repeats, 'repeat')}"
    if split.records is not None and split.records != split.documents + (repeats or 0):
        written += f" in {counted(split.records, 'record')}"
    if split.tokens:
        written += f", {counted(split.tokens, 'token')}"
    if trained := split.other.get("trained"):
        written += f" ({percent(trained, split.tokens or 0)} trained)"
    if split.padding:
        written += f" and {split.padding:,} of padding ({percent(split.padding, split.positions)})"
    if split.added:
        written += f"; read {split.read:,}, added {split.added:,}"
    dropped = [f"{count:,} {reason}" for reason, count in split.dropped_by_filter.items() if count]
    return f"{written}; {'dropped ' + ', '.join(dropped) if dropped else 'none dropped'}"


def effort(rules: list[RuleProgress], seconds: float, retried: int = 0) -> str:
    if not (jobs := sum(rule.jobs for rule in rules)):
        reused = sum(rule.reused for rule in rules)
        return f"Up to date: reused all {counted(reused, 'job')} ({elapsed(seconds)})."
    again = f", {retried:,} of them more than once" * bool(retried)
    return f"Done in {elapsed(seconds)}: ran {counted(jobs, 'job')}{again}, and reused {reuse(rules) or 'none'}."


def reuse(rules: Iterable[RuleProgress]) -> str:
    return ", ".join(f"{one.reused:,} of {one.reused + one.jobs:,} {one.name}" for one in rules if one.reused)


def next_steps(folder: Path, place: str) -> list[str]:
    """Return the lines that say where the report is and how to read the data set, which the user calls `place`."""
    output = trainers.Output(place, manifest.read(folder))
    lines = [f"Report: {os.path.join(place, 'report.html')}"]
    if output.splits:
        split = "" if "train" in output.splits else f", split={json.dumps(output.splits[0], ensure_ascii=False)}"
        lines.append(f"Open it in Python: import shardsmith; data = shardsmith.open({output.literal()}{split})")
    for title, call in trainers.calls(output).items():
        lines += [f"For {title}:", *(f"    {line}" for line in call.splitlines())]
    return lines
