"""The jobs of a mixture."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.files import fingerprint
from shardsmith.corpus import quotas
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.mixing import Mix, ReadMixed, TallyTokens
from shardsmith.pipeline.plan.inputs import FileSet, source_names
from shardsmith.pipeline.plan.jobs import Jobs
from shardsmith.pipeline.plan.parts import BYTES_PER_TOKEN
from shardsmith.pipeline.plan.pipelines import Planned
from shardsmith.pipeline.tasks import Pipeline


def portions(config: Config, sets: list[FileSet]) -> dict[str, quotas.Portion]:
    """Of the sources that have files for training. Empty if the config asks for no mixture."""
    if not config.mixes:
        return {}
    trained, has_weights = {own.source for own in sets if own.split == "train"}, any(own.weight for own in config.input)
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
    return {name: min(asked[name] / tokens[name], own.max_repeats) for name, own in given.items()}


def mixed(
    jobs: Jobs, config: Config, given: dict[str, quotas.Portion], parts: list[Planned]
) -> tuple[list[Planned], str]:
    """The pipelines with the train split mixed, and the file of the quotas."""

    def seed(part: Planned) -> int:
        return int(fingerprint("mixture", config.seed or 0, part.identity), 16) % (1 << 64)

    trained = [part for part in parts if part.split == "train"]
    done = jobs.add_tasks("tally", [part.into(TallyTokens(seed(part))) for part in trained])
    files = [[part.source, TallyTokens.file(own.stem)] for part, own in zip(trained, done, strict=True)]
    tallies = jobs.listing(files, (own.receipt for own in done))
    weight = sum(part.weight for part in trained)
    file = jobs.add("mix", Mix(tallies, given, config.token_budget), [tallies], weight=weight).file()
    uses = expected_uses(config, given, ((str(part.source), part.weight) for part in trained))

    def chosen(part: Planned) -> Planned:
        loader, factor = ReadMixed(part.pipeline, file, str(part.source), seed(part)), uses[str(part.source)]
        # A part is read whole, however little of it is chosen.
        work, share = round(part.weight * max(factor, 1)), part.share * max(factor, 1e-6)
        return replace(part, pipeline=Pipeline(loader), inputs=[*part.inputs, file], weight=work, share=share)

    return [chosen(part) if part.split == "train" else part for part in parts], file
