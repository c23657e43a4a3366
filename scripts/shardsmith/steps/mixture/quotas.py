"""How many tokens each source gives to a mixture. Cheap to import."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil

from shardsmith.core.errors import ShardsmithError


@dataclass(frozen=True)
class Portion:
    """What the config says of one source."""

    weight: float | None
    """None where no source has one. Each then counts by its size."""
    max_repeats: int


@dataclass(frozen=True)
class Quota:
    asked: int
    available: int
    achieved: int
    rounds: int
    """How often every document is used."""
    threshold: int
    """A document whose draw is below this is used once more."""


def asked(portions: Mapping[str, Portion], available: Mapping[str, int], budget: int | None) -> dict[str, int]:
    """Without a budget, the most that the weights allow."""
    weights = {
        name: available[name] if portion.weight is None else portion.weight for name, portion in portions.items()
    }
    shares = {name: weight / (sum(weights.values()) or 1) for name, weight in weights.items()}
    limits = {name: available[name] * portion.max_repeats for name, portion in portions.items()}
    if budget is not None:
        return {name: round(budget * share) for name, share in shares.items()}
    most = min((limits[name] / share for name, share in shares.items() if share), default=0)
    return {name: min(round(most * share), limits[name]) for name, share in shares.items()}


def require_enough(portions: Mapping[str, Portion], available: Mapping[str, int], wanted: Mapping[str, int]) -> None:
    problems = []
    for name, portion in portions.items():
        if not available[name] and (portion.weight or not any(available.values())):
            problems.append(f"The source {name} has no tokens left for training. Check its files and what drops them.")
        elif wanted[name] > available[name] * portion.max_repeats:
            problems.append(
                f"The source {name} is to give {wanted[name]:,} tokens, and has {available[name]:,} after all drops, "
                f"with `max_repeats: {portion.max_repeats}`. "
                f"Give it `max_repeats: {ceil(wanted[name] / available[name])}`, "
                "or lower its `weight` or `token_budget`."
            )
    if problems:
        raise ShardsmithError("\n".join(problems))
