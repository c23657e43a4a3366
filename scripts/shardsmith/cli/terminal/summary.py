"""The last lines of a run that has succeeded."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from shardsmith.cli.terminal.stages import Stage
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
    dropped = [f"{count:,} {reason}" for reason, count in split.dropped_by_filter.items() if count]
    return f"{written}; {'dropped ' + ', '.join(dropped) if dropped else 'none dropped'}"


def effort(stages: list[Stage], seconds: float, retried: int = 0) -> str:
    if not (jobs := sum(stage.jobs for stage in stages)):
        reused = sum(stage.reused for stage in stages)
        return f"Up to date: reused all {counted(reused, 'job')} ({elapsed(seconds)})."
    again = f", {retried:,} of them more than once" * bool(retried)
    return f"Done in {elapsed(seconds)}: ran {counted(jobs, 'job')}{again}, and reused {reuse(stages) or 'none'}."


def reuse(stages: Iterable[Stage]) -> str:
    return ", ".join(f"{one.reused:,} of {one.reused + one.jobs:,} {one.name}" for one in stages if one.reused)


def next_steps(output: Path, place: str) -> list[str]:
    """Return the lines that say where the report is and how to open the data set, which the user calls `place`."""
    lines = [f"Report: {os.path.join(place, 'report.html')}"]
    splits = [split for split, own in manifest.read(output)["splits"].items() if own["records"]]
    if splits:
        split = "" if "train" in splits else f", split={_literal(splits[0])}"
        lines.append(f"Open it in Python: import shardsmith; data = shardsmith.open({_literal(place)}{split})")
    return lines


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else repr(text)
