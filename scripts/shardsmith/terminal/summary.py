"""The last lines of a run that has succeeded."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from shardsmith.report.wording import counted
from shardsmith.store import manifest
from shardsmith.terminal import words
from shardsmith.terminal.stages import Stage


def totals(output: Path) -> list[str]:
    return [f"{split}: {_figures(own)}" for split, own in manifest.read(output)["splits"].items()]


def _figures(split: dict[str, Any]) -> str:
    figures = [counted(split["documents"], "document")]
    if split["records"] != split["documents"]:
        figures[0] += f" in {counted(split['records'], 'record')}"
    if split["tokens"]:
        padding = split["padding"] / (split["tokens"] + split["padding"])
        figures.append(counted(split["tokens"], "token") + f" ({padding:.1%} padding)" * bool(padding))
    dropped = [f"{count:,} {reason}" for reason, count in split["dropped"].items() if count]
    return f"{', '.join(figures)}; {'dropped ' + ', '.join(dropped) if dropped else 'none dropped'}"


def effort(stages: list[Stage], seconds: float, retried: int = 0) -> str:
    if not (jobs := sum(stage.jobs for stage in stages)):
        reused = sum(stage.reused for stage in stages)
        return f"Up to date: reused all {counted(reused, 'job')} ({words.span(seconds)})."
    again = f", {retried:,} of them more than once" * bool(retried)
    return f"Done in {words.span(seconds)}: ran {counted(jobs, 'job')}{again}, and reused {reuse(stages) or 'none'}."


def reuse(stages: Iterable[Stage]) -> str:
    return ", ".join(f"{one.reused:,} of {one.reused + one.jobs:,} {one.name}" for one in stages if one.reused)


def next_steps(output: Path, place: str) -> list[str]:
    """`place` is the output as the user would name it."""
    lines = [f"Report: {os.path.join(place, 'report.html')}"]
    splits = [split for split, own in manifest.read(output)["splits"].items() if own["records"]]
    if splits:
        split = "" if "train" in splits else f", split={_literal(splits[0])}"
        lines.append(f"Open it in Python: import shardsmith; data = shardsmith.open({_literal(place)}{split})")
    return lines


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else repr(text)
