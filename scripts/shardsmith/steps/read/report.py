"""What the report says of the input."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from shardsmith.core.wording import counted, percent
from shardsmith.report import plain
from shardsmith.report.report import Place, Report
from shardsmith.report.summary import Summary
from shardsmith.report.totals import by_split

INVALID_SHARE = 0.05


def add_to(report: Report) -> None:
    manifest, template = report.summary.manifest, Path(__file__).with_name("inputs.html.jinja")
    report.add_section(
        template, Place.AFTER_SAMPLES, inputs=_inputs(manifest), tokenizer=plain.tokenizer_origin(manifest)
    )
    report.warn(*_warnings(report.summary))


class InputFile(NamedTuple):
    source: str
    split: str
    path: str
    bytes: int
    version: str | None


class Inputs(NamedTuple):
    files: int
    bytes: int
    first: list[InputFile]
    full_list: str
    """The name of the data set's file that lists all inputs."""


def _inputs(manifest: Mapping[str, Any]) -> Inputs:
    stored = manifest["inputs"]
    first = [InputFile(*(file[key] for key in InputFile._fields)) for file in stored["first"]]
    return Inputs(stored["files"], stored["bytes"], first, stored["file"])


def _warnings(summary: Summary) -> Iterator[str]:
    if limit := max(source.get("limit", summary.config.get("limit")) or 0 for source in summary.config["input"]):
        yield f"This is a trial: because of `limit`, only the first {counted(limit, 'record')} of a source were read."
    for split, totals in by_split(summary.manifest).items():
        if (invalid := totals.dropped.get("invalid", 0)) > INVALID_SHARE * totals.read:
            yield f"{percent(invalid, totals.read)} of the split {split} was invalid. rejected.jsonl says why."
