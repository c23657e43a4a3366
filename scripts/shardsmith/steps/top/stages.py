"""The jobs and stages of `top`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shardsmith.core import blocks, serial
from shardsmith.core.column_names import ORIGIN
from shardsmith.core.counts import COPIES
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.wording import counted
from shardsmith.engine import families, part_reader, scores
from shardsmith.engine.context import Context
from shardsmith.engine.job_context import JobContext
from shardsmith.engine.specs import Work
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Contribution
from shardsmith.engine.tasks import Flow, Sink, Written
from shardsmith.steps.top import ranks

if TYPE_CHECKING:
    from shardsmith.report.report import Report
    from shardsmith.steps.publish.publication import Publication


@dataclass(frozen=True)
class SortScores(Sink):
    """Its result serves every share of this field."""

    field: str

    @staticmethod
    def file(stem: str) -> str:
        return f"{stem}.npy"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        with job.draft(self.file(stem)) as draft:
            ranks.write_keys(flows[0].blocks(), self.field, draft)
        return Written([self.file(stem)])


@dataclass(frozen=True)
class Rank(Work):
    listing: str
    """Lists the parts' sorted scores, in the order of the input."""
    shares: list[float]

    def run(self, job: JobContext) -> None:
        job.save(job.file(), ranks.rank(list(map(job.path, job.load(self.listing))), self.shares))


@dataclass(frozen=True)
class RankedPart:
    """Where the ranks of one part are."""

    scores_file: str
    ranking_file: str
    place: int
    uses: list[int]
    """For each tier, from the smallest to the one that is kept, how often its records are used."""

    def load(self, context: Context) -> tuple[NDArray[np.int64], list[ranks.Tier]]:
        """Return by origin the number of the smallest tier that has the record, and the tiers."""
        tiers = serial.loads((context.cache / self.ranking_file).read_bytes()).tiers
        counts = [tier.counts[self.place] for tier in tiers]
        return np.searchsorted(counts, ranks.ranks_by_origin(context.cache / self.scores_file), "right"), tiers


@dataclass(frozen=True)
class KeepTop(Stage):
    field: str
    part: RankedPart

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        by_origin, tiers = self.part.load(context)
        cuts = [
            scores.Cut(f"the best {100 * tier.share:g}%" + f", used {uses} times" * (uses > 1), tier.score)
            for tier, uses in zip(tiers, self.part.uses, strict=True)
        ]
        found = scores.Scores(self.field, "top", cuts[::-1])
        for block in filter(len, given):
            numbers = by_origin[blocks.origins(block)]
            found.add(block, [numbers <= number for number in reversed(range(len(tiers)))])
            yield context.keep_only(block, numbers < len(tiers), "top")
        scores.merge(context.metrics.scores, [found])


@dataclass(frozen=True)
class RepeatTop(Stage):
    """Gives the copies in rounds after the part's last record, so that they do not follow their originals.

    Each gets an origin of its own, and so its own draw in a mixture.
    """

    part: RankedPart
    follows_transform: bool
    """Whether a step since `top` may have given the records other origins."""

    def apply(self, given: Iterable[pa.RecordBatch], context: Context) -> Iterator[pa.RecordBatch]:
        by_origin = np.array([*self.part.uses, 0])[self.part.load(context)[0]]
        parents, held, end = families.parents_of(context), [], len(by_origin)
        if self.follows_transform and context.metrics.part and not context.metrics.part.origins_file:
            raise ShardsmithError(
                f"`top` cannot tell which records to repeat, since a transform drops some and leaves out the column "
                f"`{ORIGIN}`. Return that column with the rest."
            )
        for block in filter(len, given):
            end = max(end, int(blocks.origins(block).max()) + 1)
            if end > max(len(by_origin), 0 if parents is None else len(parents)):  # An earlier `top` has made copies.
                parents = families.parents_of(context)
            uses = by_origin[families.ancestors(blocks.origins(block), parents, len(by_origin))]
            if len(rows := np.flatnonzero(uses > 1)):
                held.append((blocks.take(block, rows), uses[rows]))
            yield block
        if not held:
            return

        rounds = range(1, max(self.part.uses))
        copied = np.concatenate([blocks.origins(block)[uses > round] for round in rounds for block, uses in held])
        first, metrics = families.register(copied, context, end), context.metrics
        context.locate = part_reader.saved_locator(context)
        if metrics.dropped_before_adding is None:
            metrics.dropped_before_adding = dict(metrics.counts.dropped)
        metrics.counts.added += len(copied)
        metrics.counts.other[COPIES] += len(copied)
        copies = (blocks.where(block, uses > round) for round in rounds for block, uses in held)
        yield from families.renumbered(filter(len, copies), first)


@dataclass(frozen=True)
class TopFigures(Contribution):
    field: str
    ranking_file: str
    uses: list[int]

    def add_to(self, publication: Publication, job: JobContext) -> None:
        ranking: ranks.Ranking = job.load(self.ranking_file)
        tiers = [
            {"share": tier.share, "documents": sum(tier.counts), "lowest_score": tier.score, "uses": uses}
            for tier, uses in zip(ranking.tiers, self.uses, strict=True)
        ]
        figures = {"by": self.field, "ranked": ranking.documents, "unscored": ranking.unscored, "tiers": tiers}
        publication.manifest.setdefault("top", []).append(figures)

    def report(self, report: Report, job: JobContext) -> None:
        if unscored := job.load(self.ranking_file).unscored:
            report.warn(f"`top` ranked last {counted(unscored, 'document')} whose `{self.field}` is null or NaN.")
        if max(self.uses) > 1 and report.summary.config["shuffle"] is False:
            report.warn("`top` puts its copies after each part. Unless the trainer shuffles, set `shuffle: true`.")
