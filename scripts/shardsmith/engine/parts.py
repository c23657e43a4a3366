"""A part of the corpus while the run is planned: the pipeline that gives its records so far. Cheap to import."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from shardsmith.engine.jobs import TaskRequest
from shardsmith.engine.stage import Stage
from shardsmith.engine.tasks import Pipeline, Sink, Task
from shardsmith.engine.verdicts import Pass, Select
from shardsmith.sources.listing.splits import is_for_training


@dataclass(frozen=True)
class TextView:
    """Where a part's text can be had once its own records have lost it, as they do when they are tokenized."""

    earlier: Part | None
    """The same records at a point where they had the text."""
    lacks_drops: bool = False
    """Whether a stage since then may have dropped some of them."""
    copies_may_differ: bool = False
    """Whether such a stage may drop one of two records that have the same text."""
    decode: Callable[[Part], Part | None] = lambda part: None
    """Returns the part with the text that its ids decode to, if that is to be used instead."""


@dataclass(frozen=True)
class Repeats:
    """Copies of records that wait until after dedup, which would undo them, and the hold-out, which takes none."""

    stage: Stage
    input: str
    """The output of the job that the stage needs."""
    growth: float
    """The part is expected to have at most so many times the records that were read."""


@dataclass(frozen=True)
class Part:
    pipeline: Pipeline
    inputs: list[str]
    """The outputs of other jobs that it waits for."""
    split: str
    source: str | None
    """The name of its source, or None where sources are mixed."""
    name: str
    """Starts the names of its shards."""
    identity: str
    """Tells it from the other parts, and is the same on every machine."""
    weight: int
    """The bytes of input that its job works on."""
    size: int = 0
    """The bytes of input that it was read from."""
    share: float = 1
    """The share of the records that were read which it is expected to have."""
    stream: str | None = None
    """Names the archive that it reads, if its parts must be read one after another."""
    label: str | None = None
    """Names its input file, for people."""
    text_view: TextView | None = None
    pending: Sequence[Pass] = ()
    """Verdicts that are not in the pipeline yet, so that the hold-out can count their drops on either of its sides."""
    pending_inputs: Sequence[str] = ()
    repeats: Sequence[Repeats] = ()
    is_quick_to_load: bool = False
    """Whether its loader is about as fast as the cache, so that a costly step need not store the text again."""

    def then(self, *stages: Stage, inputs: Sequence[str] = ()) -> Part:
        return replace(self, pipeline=self.pipeline.then(*stages), inputs=[*self.inputs, *inputs])

    def into(self, sink: Sink, *kind: str) -> TaskRequest:
        task = Task([self.pipeline], sink)
        return TaskRequest(task, self.inputs, self.weight, self.label, (self.split, *kind), self.stream)

    def with_texts(self) -> Part:
        """Return the records with the text by which they are compared."""
        if not self.text_view:
            return self
        return self.text_view.decode(self) or self.text_view.earlier or self

    def selected(self, passes: Sequence[Pass], inputs: Sequence[str]) -> Part:
        """Return the records as these verdicts leave them."""
        view = self.text_view
        if view and view.earlier:
            view = replace(view, earlier=view.earlier.selected(passes, inputs))
        return replace(self, text_view=view).then(Select(list(passes)), inputs=inputs)

    def with_pending(self, verdicts: Pass, inputs: Sequence[str]) -> Part:
        return replace(self, pending=[*self.pending, verdicts], pending_inputs=[*self.pending_inputs, *inputs])

    def settled(self) -> Part:
        """Return the part with its pending verdicts applied."""
        if not self.pending:
            return self
        return replace(self, pending=(), pending_inputs=()).selected(self.pending, self.pending_inputs)

    def repeated(self) -> Part:
        """Return the part with the copies that wait, if it is for training. The mixture and the columns call this."""
        part = replace(self, repeats=()) if self.repeats else self
        for repeats in self.repeats if self.repeats and is_for_training(self.split) else ():
            part = replace(part, weight=round(part.weight * repeats.growth), share=part.share * repeats.growth)
            part = part.then(repeats.stage, inputs=[repeats.input])
        return part


def by_split(parts: Iterable[Part]) -> dict[str, list[Part]]:
    groups: dict[str, list[Part]] = {}
    for part in parts:
        groups.setdefault(part.split, []).append(part)
    return groups
