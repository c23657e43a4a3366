"""The pack jobs of the feeds, and what the index job is told of them."""

from collections.abc import Iterator
from itertools import groupby
from math import ceil
from operator import attrgetter

from shardsmith.formats import merged_files
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan.feeds import Account, Feed, by_split
from shardsmith.pipeline.plan.jobs import Jobs, Spec
from shardsmith.pipeline.plan.reading import Need

_JOB_BYTES, _JOB_FEEDS = 600_000_000, 10
"""The most that shares a job. Records are packed so fast that a job per part would spend half its time starting."""


def packing(jobs: Jobs, config: Config, feeds: list[Feed], accounts: list[Account]) -> Need:
    """Each of the index's `parts` gives its report, and its receipt for each format, as a file and a place in it."""
    parts: list[Spec] = [
        {"split": split, "source": source, "report": [report, 0], "receipts": {}} for split, source, report in accounts
    ]
    merged = {}
    merging = [format for format in config.formats if merged_files(format, config.options_of(format))]
    apart = [format for format in config.formats if format not in merging]
    for split, own in by_split(feeds).items():
        merged[split] = {format: _pack(jobs, config, format, own, None) for format in merging}
        places = []
        for batch in _batches(own):
            names = [[feed.stem, feed.identity] for feed in batch]
            files = {format: _pack(jobs, config, format, batch, names) for format in apart}
            places += [{format: [file, place] for format, file in files.items()} for place in range(len(batch))]
        for number, (feed, receipts) in enumerate(zip(own, places, strict=True)):
            report = receipts[apart[0]] if apart else [merged[split][merging[0]], number]
            parts.append({"split": split, "source": feed.source, "report": report, "receipts": receipts})
    inputs = [name for part in parts for name, _ in (part["report"], *part["receipts"].values())]
    return Need(
        {"parts": parts, "merged": merged}, [*inputs, *(name for own in merged.values() for name in own.values())]
    )


def _batches(feeds: list[Feed]) -> Iterator[list[Feed]]:
    """Only ranges of one file share a job, since a change to it has them all redone anyway."""
    for file, run in groupby(feeds, attrgetter("file")):
        own = list(run)
        count = len(own)
        if file:
            count = min(count, ceil(max(sum(feed.weight for feed in own) / _JOB_BYTES, count / _JOB_FEEDS)))
        yield from (own[len(own) * n // count : len(own) * (n + 1) // count] for n in range(count))


def _pack(jobs: Jobs, config: Config, format: str, feeds: list[Feed], names: list[list[str]] | None) -> str:
    spec = {
        "format": format,
        "options": config.options_of(format),
        "split": feeds[0].split,
        "names": names,
        "feeds": [feed.need.spec for feed in feeds],
    }
    inputs = (name for feed in feeds for name in feed.need.inputs)
    return jobs.add("pack", spec, inputs, weight=sum(feed.weight for feed in feeds)).file()
