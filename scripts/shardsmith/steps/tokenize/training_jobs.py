"""The jobs that train a tokenizer: counting words, adding up the counts, and learning. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from shardsmith.core.column_names import TEXT
from shardsmith.core.files import canonical
from shardsmith.engine.specs import Work
from shardsmith.engine.tasks import Flow, Sink, Written
from shardsmith.steps.tokenize.model import PROVENANCE
from shardsmith.tokenizers import training
from shardsmith.tokenizers.training import Recipe

if TYPE_CHECKING:
    from shardsmith.core.ragged import Ragged
    from shardsmith.engine.job_context import JobContext


@dataclass(frozen=True)
class CountWords(Sink):
    """Counts the words of all texts, to train a tokenizer."""

    key: dict[str, Any]
    """All that the counts depend on in the recipe. Another vocabulary size has the same key, and reuses them."""
    by_line: bool
    held_out_share: float
    recipe: Recipe = field(compare=False)

    @staticmethod
    def file(stem: str) -> str:
        return f"{stem}.counts"

    def write(self, flows: list[Flow], stem: str, job: JobContext) -> Written:
        (flow,) = flows
        with job.draft(self.file(stem)) as draft:
            training.count(self._texts(flow), self.recipe, draft)
        return Written([self.file(stem)])

    def _texts(self, flow: Flow) -> Iterator[Ragged]:
        from shardsmith.core import blocks
        from shardsmith.core.ragged import Ragged

        for block in flow.blocks():
            if self.held_out_share:
                from shardsmith.engine import digests

                draws = digests.draws(digests.of_records(block))
                block = blocks.where(block, ~digests.is_held_out(draws, self.held_out_share))
            for name in blocks.named(block.schema, TEXT):
                texts = Ragged.from_arrow(block[name])
                yield texts.lines()[0] if self.by_line else texts


@dataclass(frozen=True)
class MergeCounts(Work):
    counts: list[str]
    recipe: Recipe = field(compare=False)
    """What matters of it is in the names of the counts."""

    def run(self, job: JobContext) -> None:
        with job.draft(job.file()) as draft:
            training.merge(list(map(job.path, self.counts)), self.recipe, draft)


@dataclass(frozen=True)
class Train(Work):
    counts: str
    recipe: Recipe
    marks: dict[str, bool | str]
    """The config's `bos` and `eos`, which the model's side files tell of."""
    depends_on: list[Any]
    """The versions of the libraries, and the fingerprint of the files that the trainer's options name."""

    def run(self, job: JobContext) -> None:
        from shardsmith.tokenizers.training.folder import write_folder

        trained = training.train(job.path(self.counts), self.recipe)
        with job.draft_folder() as folder:
            write_folder(folder, trained.model, self.marks)
            provenance = {"name": f"trained: {self.recipe.train}", "training_notes": trained.notes}
            (folder / PROVENANCE).write_text(canonical(provenance))
        for note in trained.notes:
            job.say(note)
