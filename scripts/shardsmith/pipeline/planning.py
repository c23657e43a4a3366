"""A whole run, as the Snakefile sees it. It goes through the list of steps twice: to check them, and to plan them."""

from collections import Counter
from collections.abc import Iterator

from shardsmith import __version__
from shardsmith.core import serial
from shardsmith.core.wording import counted
from shardsmith.engine import plugins
from shardsmith.engine.batches import Scheduling
from shardsmith.engine.cache import Cache
from shardsmith.engine.file_sets import FileSet
from shardsmith.engine.jobs import Jobs
from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records, Run, StepStages, check
from shardsmith.engine.rules import RULES
from shardsmith.engine.specs import READING_VERSION
from shardsmith.engine.step import Planner
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.recipe import Entry, recipe_of
from shardsmith.steps.publish import INDEX, TOKENIZER
from shardsmith.steps.read import guesses, repeats
from shardsmith.steps.read.inputs import file_sets
from shardsmith.steps.read.step import Input


class Plan:
    """Only the jobs that measure archives are known at first. `complete` adds the rest once those have run."""

    def __init__(self, config: Config, scheduling: Scheduling | None = None) -> None:
        self.config, self.cache = config, Cache(config.output)
        self.output = self.cache.output
        plugin_hashes = plugins.load(config.plugins)
        self.jobs = Jobs(self.cache, scheduling or Scheduling(), plugin_hashes)
        self.cache.refuse_foreign()
        sets = guesses.settled(config, list(file_sets(config, self.output)))
        repeats.refuse_unintended(config, sets)
        self.entries, self.sources = self._checked(sets)
        self.input = Input(self.jobs, sets, self.sources)
        guesses.require_plain_dialects(config, self.input.sets)

        self._fingerprint = serial.fingerprint(
            [__version__, READING_VERSION, {name: rule.version for name, rule in RULES.items()}, plugin_hashes],
            config.model_dump(mode="json", exclude={"output"}),
            [[records.reading, records.read_schema, records.stages] for records in self.sources.values()],
            [self.input.identity(), *(entry.step.identity() for entry in self.entries)],
        )
        self.index_id, self.tokenizer_id = (self.jobs.id_of(rule, self._fingerprint) for rule in (INDEX, TOKENIZER))

    def _checked(self, sets: list[FileSet]) -> tuple[list[Entry], dict[str, Records]]:
        """Sources that have a train split come first, since the first decides the types of the columns."""
        by_source: dict[str, list[FileSet]] = {
            file_set.source: [] for file_set in sorted(sets, key=lambda file_set: file_set.split != "train")
        }
        for file_set in sets:
            by_source[file_set.source].append(file_set)
        entries, contents = recipe_of(self.config, by_source)
        sources, run = dict[str, Records](), Run(self.config, self.cache)
        for name, splits in by_source.items():
            steps = [step for step, names in entries if names is None or name in names]
            sources[name] = Records(splits, contents[name], steps, run)
        first = next((records for records in sources.values() if records.has_records), None)
        for records in sources.values():
            records.stand_in = first
        for step, names in entries:
            check(step, [records for records in sources.values() if names is None or records.name in names])
        for records in sources.values():
            records.finish()
        return entries, sources

    def complete(self) -> None:
        if self.index_id in self.jobs.by_id:
            return
        planner = Planner(self.jobs, self._fingerprint)
        parts = self.input.read(planner)
        remaining = {name: iter(records.by_step) for name, records in self.sources.items()}
        for step, names in self.entries:
            stages = {name: next(remaining[name]) for name in names or self.sources}
            planner.stages = {name: added.stages for name, added in stages.items()}
            given = [part for part in parts if names is None or part.source in names]
            with self.jobs.asking_for(step.resources):
                planned = step.plan([_prepared(part, stages, step.takes_pending_verdicts) for part in given], planner)
            parts = planned if names is None else _in_place(planned, parts, names)

    def inputs(self, id: str) -> list[str]:
        return [self.cache.path(name) for name in self.jobs.by_id[id].inputs]

    def describe(self) -> str:
        files: Counter[str] = Counter()
        sizes: Counter[str] = Counter()
        for file_set in self.input.sets:
            files[file_set.split] += len(file_set.files)
            sizes[file_set.split] += sum(file.size for file in file_set.files)
        return "\n".join(
            f"Split {split}: {counted(count, 'file')}, {sizes[split] / 1e6:,.1f} MB" for split, count in files.items()
        )

    def describe_steps(self) -> Iterator[str]:
        """Yield the steps in the order in which they will run."""
        for step, names in self.entries:
            if text := step.describe():
                yield text + (f" (for {', '.join(names)})" if names else "")


def _prepared(part: Part, stages: dict[str, StepStages], takes_pending_verdicts: bool) -> Part:
    part = part if takes_pending_verdicts else part.settled()
    return part.then(*stages[part.source].before) if part.source and stages[part.source].before else part


def _in_place(planned: list[Part], parts: list[Part], names: tuple[str, ...]) -> list[Part]:
    """A step for some sources gives a part for each of theirs."""
    remaining = iter(planned)
    return [next(remaining) if part.source in names else part for part in parts]
