"""From parts to feeds. A feed says how a job gets one run of finished records, and `steps.feeds` opens it."""

from math import ceil
from typing import Any, NamedTuple

from shardsmith.core.files import fingerprint
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan.jobs import Job, Jobs, Spec
from shardsmith.pipeline.plan.parts import Part
from shardsmith.pipeline.plan.reading import Need, reading

PARTS_PER_DEDUP_JOB = 16


class Feed(NamedTuple):
    split: str
    source: str | None
    """None where sources are mixed."""
    stem: str
    identity: str
    need: Need
    weight: int
    share: float = 1
    """Of a part's records."""
    file: str | None = None
    """The input file that it reads a range of, if it reads the input itself."""


class Account(NamedTuple):
    """The report of a feed that has been shuffled into others."""

    split: str
    source: str | None
    report: str


def part_feeds(jobs: Jobs, config: Config, parts: list[Part], model: Need | None, schema: Any) -> list[Feed]:
    """A feed per part; with `validation`, a second one for each part of the train split."""
    readings = [reading(jobs, part) for part in parts]
    originals = [Need({"part": need.spec, "schema": schema}, need.inputs) for need in readings]
    selections = _selections(jobs, config, parts, originals)
    feeds = []
    for part, need, selection in zip(parts, originals, selections, strict=True):
        need = _encoded(jobs, config, need, model, part.weight) if model else need
        file = part.files[0].path if part.span and not model else None
        share = config.validation if part.origin.split == "train" else 0
        for held_out in (False, True) if share else (False,):
            own = need
            if selection:
                select = {**selection.spec, "share": share, "held_out": held_out}
                own = Need({**need.spec, "select": select}, need.inputs + selection.inputs)
            split = "validation" if held_out else part.origin.split
            weight = round(part.weight * (share if held_out else 1 - share))
            names = split, part.origin.source, part.stem, part.identity
            feeds.append(Feed(*names, own, weight, share if held_out else 1, file))
    return feeds


def encoding(config: Config, model: Need) -> Spec:
    keys = "engine", "bos", "eos", "newline", "parse_special_tokens"
    return {"model": model.spec, **{key: getattr(config, key) for key in keys}}


def _encoded(jobs: Jobs, config: Config, original: Need, model: Need, weight: int) -> Need:
    work = {"part": original.spec["part"], **encoding(config, model)}
    job = jobs.add("encode", work, original.inputs + model.inputs, weight=weight)
    spec = {
        "encoded": job.file(),
        "report": job.file("report"),
        "columns": config.columns,
        "rows": config.sequence_length and [config.sequence_length, config.packing],
    }
    return Need(spec, [job.file(), job.file("report")])


def _selections(jobs: Jobs, config: Config, parts: list[Part], originals: list[Need]) -> list[Need | None]:
    hashes = [
        jobs.add("hash", need.spec, need.inputs, weight=part.weight)
        if config.dedup or (config.validation and part.origin.split == "train")
        else None
        for part, need in zip(parts, originals, strict=True)
    ]
    copies = _copies(jobs, [job for job in hashes if job]) if config.dedup else None
    return [
        job
        and Need(
            {"traits": job.file("traits"), "copies": copies and [copies, number]},
            [name for name in (job.file("traits"), copies) if name],
        )
        for number, job in enumerate(hashes)
    ]


def _copies(jobs: Jobs, hashing: list[Job]) -> str:
    hashes = [job.file() for job in hashing]
    listing, count = jobs.listing(hashes, hashes), ceil(len(hashes) / PARTS_PER_DEDUP_JOB)
    weight = sum(job.weight for job in hashing) // count
    specs = ({"hashes": listing, "bucket": [number, count]} for number in range(count))
    found = [jobs.add("dedup", spec, [listing], weight=weight).file() for spec in specs]
    return jobs.listing(found, found)


def shuffled(jobs: Jobs, feeds: list[Feed], seed: int) -> tuple[list[Feed], list[Account]]:
    """Each record gets a random key, and a new feed takes one range of the keys from all of a split's parts."""
    mixed, accounts = [], []
    for split, own in by_split(feeds).items():
        runs = []
        for feed in own:
            spec = {"feed": feed.need.spec, "seed": fingerprint(seed, split, feed.identity)}
            job = jobs.add("shuffle", spec, feed.need.inputs, weight=feed.weight)
            runs.append(job.file())
            accounts.append(Account(split, feed.source, job.file("report")))
        listing, count = jobs.listing(runs, runs), ceil(sum(feed.share for feed in own))
        source = own[0].source if len({feed.source for feed in own}) == 1 else None
        weight = sum(feed.weight for feed in own) // count
        for number in range(count):
            need = Need({"shuffled": listing, "bucket": [number, count]}, [listing])
            mixed.append(Feed(split, source, f"shuffled-{number:05d}", split, need, weight))
    return mixed, accounts


def by_split(feeds: list[Feed]) -> dict[str, list[Feed]]:
    groups: dict[str, list[Feed]] = {}
    for feed in feeds:
        groups.setdefault(feed.split, []).append(feed)
    return groups
