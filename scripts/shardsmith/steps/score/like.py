"""The jobs of `like`: each part gives a sample, and one job trains on those and tests the result.

A sample is the distinct texts with the lowest hashes, so it depends neither on their order nor on the jobs.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shardsmith.core import serial
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.wording import counted
from shardsmith.engine import digests, texts
from shardsmith.engine.job_context import JobContext
from shardsmith.engine.jobs import Jobs
from shardsmith.engine.parts import Part
from shardsmith.engine.rules import GATHER
from shardsmith.engine.specs import Work
from shardsmith.engine.tasks import Flow, Sink, Written, blocks_file
from shardsmith.steps.classifiers import classifier, model_file
from shardsmith.steps.score import TRAIN, training
from shardsmith.steps.score.publishing import MODEL, TEST, Side

if TYPE_CHECKING:
    from numpy.typing import NDArray

_SCHEMA = pa.schema({"hash": pa.uint64(), "text": pa.large_string()})
_LONGEST = 10_000
"""The characters of a document that are trained on."""
_FEWEST, _HELD_OUT = 10, 10
"""Each side needs so many documents, and one in so many is kept from training."""


def trained(jobs: Jobs, liked: Sequence[Part], corpus: Sequence[Part], size: int) -> str:
    """Add the jobs, and return the folder of the prepared classifier within the cache."""
    listings = [_sampled(jobs, parts, size) for parts in (liked, corpus)]
    weight = sum(min(size * _LONGEST, sum(part.weight for part in parts)) for parts in (liked, corpus))
    return jobs.add(TRAIN, Train(listings[0], listings[1], size), listings, weight=weight).file()


def _sampled(jobs: Jobs, parts: Sequence[Part], size: int) -> str:
    """A part gives at least four times its share, since parts of one weight may differ in their counts of documents."""
    total = sum(part.weight for part in parts) or 1
    quotas = (min(size, 1 << max(4 * size * part.weight // total, 16).bit_length()) for part in parts)
    handles = jobs.add_tasks(GATHER, [part.into(Sample(n), "score") for part, n in zip(parts, quotas, strict=True)])
    return jobs.listing([blocks_file(handle.stem) for handle in handles], (handle.receipt for handle in handles))


@dataclass(frozen=True)
class Sample(Sink):
    size: int

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        found = (texts.of_records(block, None).cast(pa.large_string()) for block in flows[0].blocks())
        sample = _lowest(map(_hashed, found), self.size)
        with job.draft(blocks_file(stem)) as draft, pa.ipc.new_file(str(draft), _SCHEMA) as file:
            file.write_table(sample)
        return Written([blocks_file(stem)])


def _hashed(found: pa.Array) -> pa.Table:
    found = found.filter(pc.greater(pc.binary_length(found), 0))
    return pa.table([digests.of_records(pa.record_batch({"text": found}))[:, 0], found], schema=_SCHEMA)


def _lowest(tables: Iterable[pa.Table], size: int) -> pa.Table:
    """Return the rows with the lowest distinct hashes, in that order, with their texts cut short."""
    kept, bound = [_SCHEMA.empty_table()], np.iinfo(np.uint64).max

    def chosen() -> pa.Table:
        whole = pa.concat_tables(kept)
        return whole.take(np.unique(whole["hash"].to_numpy(), return_index=True)[1][:size])

    for table in tables:
        table = table.filter(table["hash"].to_numpy() <= bound)
        kept.append(table.set_column(1, "text", pc.utf8_slice_codeunits(table["text"], 0, _LONGEST)))
        if sum(map(len, kept)) > size * 3 // 2:
            kept = [chosen()]
            bound = kept[0]["hash"][-1].as_py() if len(kept[0]) == size else bound
    return chosen()


@dataclass(frozen=True)
class Train(Work):
    liked: str
    corpus: str
    """The listings of the two sides' samples."""
    size: int

    def run(self, job: JobContext) -> None:
        liked, others = (self._sample(job, listing) for listing in (self.liked, self.corpus))
        others = others.filter(~np.isin(others["hash"].to_numpy(), liked["hash"].to_numpy()))
        for side, problem, cure in (
            (liked, "it names {}", "Name more, or check its `where` and what counts as a document"),
            (others, "the train split has {} at this step that it does not name", "Score a larger corpus"),
        ):
            if len(side) < _FEWEST:
                problem = problem.format(counted(len(side), "distinct document"))
                raise ShardsmithError(f"`score: like`: {problem}, and a classifier needs {_FEWEST}. {cure}.")
        (liked, liked_test), (others, others_test) = _held_out(liked), _held_out(others)
        with job.draft_folder() as folder:
            negatives = training.train(liked, others, folder / MODEL)
            classifier.prepare(model_file.read(folder / MODEL, MODEL), folder)
            model = classifier.Classifier(folder)

            def scores(test: pa.Array) -> NDArray[np.float64]:
                return np.concatenate([some[:, 0] for some in model.probabilities(test)])

            sides = [
                Side(len(liked), len(liked_test), int((scores(liked_test) > 0.5).sum())),
                Side(negatives, len(others_test), int((scores(others_test) <= 0.5).sum())),
            ]
            (folder / TEST).write_text(serial.dumps(sides))

    def _sample(self, job: JobContext, listing: str) -> pa.Table:
        return _lowest((pa.ipc.open_file(str(job.path(name))).read_all() for name in job.load(listing)), self.size)


def _held_out(sample: pa.Table) -> tuple[pa.Array, pa.Array]:
    """Return the texts to train on, and those to test with. The sample is in random order."""
    found, count = sample["text"].combine_chunks(), len(sample) // _HELD_OUT
    return found[count:], found[:count]
