"""The jobs of `dedup: near`."""

from math import ceil

from shardsmith.corpus.bands import rows_for
from shardsmith.corpus.matches import NearDuplicates, Survivors
from shardsmith.pipeline.matching import Cluster, Compare, MarkSurvivors, Match, SignRecords
from shardsmith.pipeline.plan.jobs import Jobs
from shardsmith.pipeline.plan.pipelines import PARTS_PER_DEDUP_JOB, Planned, Selection

_FEW_JOBS = 8
"""A small corpus has a job for every two parts, up to this many, so that it uses several cores too."""


def survivors(jobs: Jobs, finished: list[Planned]) -> list[Selection]:
    """Which records of each part get as far as these pipelines take them."""
    done = jobs.add_tasks("survivors", [part.into(MarkSurvivors()) for part in finished])
    return [Selection(later=[Survivors(MarkSurvivors.file(stem))], inputs=[receipt]) for stem, receipt in done]


def add(
    jobs: Jobs,
    threshold: float,
    field: str | None,
    parts: list[Planned],
    earlier: list[Selection],
    selections: list[Selection],
) -> None:
    """Adds the pass to each part's selection. What that or the `earlier` one drops is not kept in place of a copy.

    The signatures depend on nothing but their part and the length of a band, so they outlast most changes.
    """
    done = jobs.add_tasks("minhash", [part.into(SignRecords(field, rows_for(threshold))) for part in parts])
    signed = jobs.listing([own.stem for own in done], (own.receipt for own in done))
    weight = sum(part.weight for part in parts)
    count = max(ceil(len(parts) / PARTS_PER_DEDUP_JOB), min(ceil(len(parts) / 2), _FEW_JOBS))
    shares = (Match(signed, share, count) for share in range(count))
    found = [jobs.add("near_match", share, [signed], weight=weight // count).file() for share in shares]
    candidates, pairs = jobs.listing(found, found), []
    for share in range(count):
        numbers = range(len(parts) * share // count, len(parts) * (share + 1) // count)
        passes = [earlier[number].later + selections[number].later for number in numbers]
        inputs = [name for number in numbers for name in earlier[number].inputs + selections[number].inputs]
        spec = Compare(signed, candidates, numbers.start, passes, threshold)
        pairs.append(jobs.add("near_compare", spec, [candidates, *inputs], weight=weight // count).file())
    listed = jobs.listing(pairs, pairs)
    cluster = jobs.add("near_cluster", Cluster(signed, listed, threshold), [listed], weight=weight)
    for number, (selection, own) in enumerate(zip(selections, done, strict=True)):
        files = [cluster.file(), cluster.file("examples")]
        selection.later.append(NearDuplicates(SignRecords.signatures_file(own.stem), files[0], files[1], number))
        selection.inputs += files
