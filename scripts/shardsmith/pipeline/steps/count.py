"""Counts the words of one part, for training."""

from collections.abc import Iterator

from shardsmith.core.ragged import Ragged
from shardsmith.pipeline.steps.context import Context
from shardsmith.pipeline.steps.parts import PartReader
from shardsmith.tokenizers import training


def run(job: Context) -> None:
    with job.draft() as draft:
        training.count(_texts(job), training.Recipe(**job.spec["recipe"]), draft)


def _texts(job: Context) -> Iterator[Ragged]:
    for block in PartReader(job, job.spec["part"]).blocks():
        if share := job.spec["validation"]:
            from shardsmith.corpus import digests

            block = block.filter(~digests.is_held_out(digests.draws(digests.of_documents(block)), share))
        texts = Ragged.from_arrow(block["text"])
        yield texts.lines()[0] if job.spec["by_line"] else texts
