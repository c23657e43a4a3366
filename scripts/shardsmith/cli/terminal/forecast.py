"""What a dry run says: what will be read and written, and what is done already."""

import os
import shutil
from collections import Counter
from collections.abc import Sequence
from math import ceil

from shardsmith.cli.survey.estimate import Estimate, Estimator, word_counts
from shardsmith.cli.terminal import summary
from shardsmith.cli.terminal.progress import RuleProgress
from shardsmith.core import wording
from shardsmith.core.errors import ShardsmithError
from shardsmith.core.wording import counted
from shardsmith.engine.file_sets import FileSet
from shardsmith.engine.step import Step
from shardsmith.formats import merges
from shardsmith.pipeline.planning import Plan
from shardsmith.sources.names import is_compressed
from shardsmith.steps.filters import FILTERING
from shardsmith.steps.mixture.step import expected_uses, portions
from shardsmith.steps.read.parts import Archive, InputPart
from shardsmith.steps.shuffle.step import shuffled_shard_count
from shardsmith.steps.tokenize.settings import Training

_LISTED = 12
"""Of more sources and splits than this, only the largest are shown and sampled."""


def forecast(plan: Plan, rules: list[RuleProgress], makes_shards: bool) -> list[str]:
    weights: Counter[int] = Counter()
    for part in plan.input.parts:
        weights[id(part.origin)] += part.weight
    lines = [*_reading(plan, weights), "Steps:"]
    lines += (f"  {number}. {text}" for number, text in enumerate(plan.describe_steps(), 1))
    if makes_shards:
        lines += [_shards(plan), *_disk(plan, weights)]
    work = ", ".join(f"{rule.jobs:,} {rule.name}" for rule in rules if rule.jobs)
    if work and plan.input.unmeasured:
        work += "; the other jobs are planned once the archives are measured"
    lines += [f"Done already: {summary.reuse(rules) or 'nothing'}.", f"Jobs to run: {work or 'none'}."]
    return [*lines, "This was a dry run; nothing was written to the output."]


def _reading(plan: Plan, weights: Counter[int]) -> list[str]:
    shown = {key for key, _ in weights.most_common(_LISTED)}
    lines = []
    for file_set in (one for one in plan.input.sets if id(one) in shown):
        size, weight = sum(file.size for file in file_set.files), weights[id(file_set)]
        more = f" and {len(file_set.files) - 1:,} more" * (len(file_set.files) > 1)
        is_guess = any(is_compressed(file.path) for file in file_set.files)
        unpacked = f" (about {wording.size(weight)} unpacked{', a guess' * is_guess})" * (weight > 1.2 * size)
        amount = f"the first {counted(file_set.limit, 'record')}" if file_set.limit else wording.size(size) + unpacked
        lines.append(f"Reads {file_set.source} for {file_set.split}: {file_set.files[0].path}{more}, {amount}")
    hidden = len(plan.input.sets) - len(lines)
    return lines + [f"Reads {hidden:,} smaller sources and splits too"] * bool(hidden)


def _shards(plan: Plan) -> str:
    """Say how many shards will be written. Each part gives one per format."""
    config, parts, sizes = plan.config, Counter[str](), Counter[str]()
    for part in plan.input.parts:
        parts[part.origin.split] += _ranges(part)
        sizes[part.origin.split] += part.weight
    held_out = config.validation if parts["train"] else 0
    if config.seed is None:
        counts = parts + Counter(validation=parts["train"] * bool(held_out))
    else:
        counts = Counter[str]()
        for split in {*parts, *["validation"] * bool(held_out)}:
            moved = held_out * (split == "validation")
            shares, size = (totals[split] + totals["train"] * moved for totals in (parts, sizes))
            counts[split] = shuffled_shard_count(shares, size, config.shard_size)
    each = {name: len(counts) if merges(name, config.options_of(name)) else counts.total() for name in config.formats}
    about = "about " * (config.mixes or any(isinstance(part, Archive) for part in plan.input.parts))
    shards = ", ".join(counted(number, f"{name} shard") for name, number in each.items())
    return f"Writes {about}{shards} to {config.output}"


def _ranges(part: InputPart) -> int:
    return max(1, ceil(part.weight / part.origin.reading.shard_size)) if isinstance(part, Archive) else 1


def _scaled(estimate: Estimate, weight: int, uses: float) -> Estimate:
    """Scale an estimate to `weight` bytes. The cache holds a document once, however often a mixture uses it."""
    return Estimate(estimate.tokens * weight * uses, estimate.blocks * weight, estimate.shards * weight * uses)


def _stored_texts(part: InputPart, steps: Sequence[Step]) -> int:
    """Return how often the cache may hold the part's text. The filters store it only if it is slow to read again."""
    rules = [step.rule for step in steps if step.rule]
    return sum(rule != FILTERING for rule in rules) + (rules[:1] == [FILTERING] and not part.is_quick_to_read)


def _disk(plan: Plan, weights: Counter[int]) -> list[str]:
    config, sets = plan.config, {id(files): files for files in plan.input.sets}
    largest = weights.most_common(_LISTED)
    trained = ((part.origin.source, part.weight) for part in plan.input.parts if part.origin.split == "train")
    expected = expected_uses(config, portions(config, plan.input.sets), trained)

    def uses(files: FileSet) -> float:
        return expected.get(files.source, 1) if files.split == "train" else 1

    try:
        estimator = Estimator(plan)
        sampled = [_scaled(estimator.of(sets[key]), weight, uses(sets[key])) for key, weight in largest]
    except ShardsmithError as error:
        return [f"Warning: the run would stop. {error}"]
    scale = weights.total() / max(1, sum(weight for _, weight in largest))
    total = Estimate(*(scale * sum(figures) for figures in zip(*sampled, strict=True)))
    unpacked = sum(
        part.weight
        for part in plan.input.parts
        if isinstance(part, Archive) and not part.is_streamed(plan.input.weight)
    )
    unpacked += sum(plan.input.unpacked_streams.values())
    cache = config.tokenizes * total.blocks + (config.seed is not None) * total.blocks
    cache += sum(part.weight * _stored_texts(part, plan.sources[part.origin.source].steps) for part in plan.input.parts)
    if isinstance(config.tokenizer, Training):
        counted = [part for part in plan.input.parts if part.origin.split == "train"]
        cache += sum(_ranges(part) * word_counts(part.weight / _ranges(part)) for part in counted)
        cache += word_counts(sum(part.weight for part in counted))
    passing, cache = (unpacked, cache) if config.tokenizes else (0, cache + unpacked)

    tokens = f" ({float(f'{total.tokens:.2g}'):,.0f} tokens)" * config.tokenizes
    line = f"Disk: about {wording.size(total.shards)} for the data set{tokens} and {wording.size(cache)} for the cache"
    line += f", and for a while {wording.size(passing)} for unpacked input" * bool(passing)
    folder = next(path for path in (plan.output.absolute(), *plan.output.absolute().parents) if os.path.exists(path))
    return [f"{line}; {wording.size(shutil.disk_usage(folder).free)} is free"]
