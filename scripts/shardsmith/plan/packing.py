"""The pack jobs of the feeds, and what the index job is told of them."""

from shardsmith.config import Config
from shardsmith.plan.feeds import Account, Feed, by_split
from shardsmith.plan.jobs import Jobs, Spec
from shardsmith.plan.reading import Need


def packing(jobs: Jobs, config: Config, feeds: list[Feed], accounts: list[Account]) -> Need:
    """Each of the index's `parts` names a file with its report, that report's place in it, and its receipts."""
    parts: list[Spec] = [
        {"split": split, "source": source, "report": [report, 0], "receipts": {}} for split, source, report in accounts
    ]
    merged = {}
    merges = "lmdb" in config.formats and config.lmdb.merge
    for split, own in by_split(feeds).items():
        if merges:
            merged[split] = _pack(jobs, config, "lmdb", own, None)
        for number, feed in enumerate(own):
            receipts = {
                format: _pack(jobs, config, format, [feed], [feed.stem, feed.identity])
                for format in config.formats
                if not (merges and format == "lmdb")
            }
            report = [next(iter(receipts.values())), 0] if receipts else [merged[split], number]
            parts.append({"split": split, "source": feed.source, "report": report, "receipts": receipts})
    inputs = [name for part in parts for name in (part["report"][0], *part["receipts"].values())]
    return Need({"parts": parts, "merged": merged}, [*inputs, *merged.values()])


def _pack(jobs: Jobs, config: Config, format: str, feeds: list[Feed], name: list[str] | None) -> str:
    spec = {
        "format": format,
        "options": config.options_of(format),
        "split": feeds[0].split,
        "name": name,
        "feeds": [feed.need.spec for feed in feeds],
    }
    inputs = (name for feed in feeds for name in feed.need.inputs)
    return jobs.add("pack", spec, inputs, weight=sum(feed.weight for feed in feeds)).file()
