"""Plans a mixture."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import fingerprint
from shardsmith.engine.file_sets import FileSet
from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records
from shardsmith.engine.step import Planner, Step, described
from shardsmith.engine.tasks import Pipeline
from shardsmith.steps.mixture import MIX, TALLY, quotas
from shardsmith.steps.mixture.mixing import Mix, ReadMixed, TallyTokens
from shardsmith.steps.mixture.publishing import Quotas
from shardsmith.steps.read.guesses import require_named_train
from shardsmith.steps.read.inputs import source_names
from shardsmith.steps.read.parts import BYTES_PER_TOKEN

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config


class Mixture(Step):
    name = "mixture"
    is_light = True

    def __init__(self, config: Config) -> None:
        self._config = config
        self._portions: dict[str, quotas.Portion] = {}

    def describe(self) -> str:
        weights = {name: portion.weight for name, portion in self._portions.items()}
        return described(self.name, **weights | {"token_budget": self._config.token_budget})

    def check(self, sources: Sequence[Records]) -> None:
        sets = [file_set for records in sources for file_set in records.sets]
        if self._config.token_budget:
            require_named_train(self._config, sets, "token_budget")
        self._portions = portions(self._config, sets)
        if not self._config.tokenizes:
            from shardsmith.steps.mixture.mixture import token_columns

            if not token_columns(sources[0].schema):
                raise ShardsmithError("A mixture counts tokens, and these records have no ids. Set `tokenizer`.")

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        jobs, config, parts = planner.jobs, self._config, [part.repeated() for part in parts]

        def seed(part: Part) -> int:
            return int(fingerprint("mixture", config.seed or 0, part.identity), 16) % (1 << 64)

        trained = [part for part in parts if part.split == "train"]
        handles = jobs.add_tasks(TALLY, [part.into(TallyTokens(seed(part))) for part in trained])
        files = [[part.source, TallyTokens.file(handle.stem)] for part, handle in zip(trained, handles, strict=True)]
        tallies = jobs.listing(files, (handle.receipt for handle in handles))
        weight = sum(part.weight for part in trained)
        file = jobs.add(MIX, Mix(tallies, self._portions, config.token_budget), [tallies], weight=weight).file()
        planner.contribute(Quotas(file))
        uses = expected_uses(config, self._portions, ((str(part.source), part.weight) for part in trained))

        def chosen(part: Part) -> Part:
            loader, factor = ReadMixed(part.pipeline, file, str(part.source), seed(part)), uses[str(part.source)]
            # A part is read whole, however little of it is chosen.
            work, share = round(part.weight * max(factor, 1)), part.share * max(factor, 1e-6)
            return replace(part, pipeline=Pipeline(loader), inputs=[*part.inputs, file], weight=work, share=share)

        return [chosen(part) if part.split == "train" else part for part in parts]


def portions(config: Config, sets: list[FileSet]) -> dict[str, quotas.Portion]:
    """Of the sources that have files for training. Empty if the config asks for no mixture."""
    if not config.mixes:
        return {}
    trained, has_weights = (
        {file_set.source for file_set in sets if file_set.split == "train"},
        any(source.weight for source in config.input),
    )
    found = {}
    for source, name in zip(config.input, source_names(config.input), strict=True):
        if name in trained and has_weights and source.weight is None:
            raise ShardsmithError(
                f"The source {name} has no `weight`, and others have. Give it one, or 0 to leave it out."
            )
        if name not in trained and (source.weight or not trained):
            raise ShardsmithError(f"The source {name} has no files for training to mix. Give it `split: train`.")
        if name in trained:
            found[name] = quotas.Portion(source.weight, source.max_repeats)
    return found


def expected_uses(
    config: Config, given: dict[str, quotas.Portion], sizes: Iterable[tuple[str, int]]
) -> dict[str, float]:
    """About how often a document of each source is used, judging by the bytes of its parts."""
    tokens = Counter[str]()
    for source, weight in sizes:
        tokens[source] += weight // BYTES_PER_TOKEN + 1
    asked = quotas.asked(given, tokens, config.token_budget)
    return {name: min(asked[name] / tokens[name], source.max_repeats) for name, source in given.items()}
