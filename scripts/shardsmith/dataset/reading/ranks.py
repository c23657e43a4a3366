"""A rank's share of an epoch, and its steps."""

from typing import Literal, NamedTuple, get_args

from shardsmith.core.errors import ShardsmithError

Remainder = Literal["fill", "drop", "uneven"]


class Share(NamedTuple):
    first: int
    """Its position in the epoch."""
    records: int
    steps: int
    batch_size: int

    def before(self, step: int) -> int:
        """The records in earlier steps. Batches are full as long as that leaves a record for each later one."""
        return min(step * self.batch_size, self.records - (self.steps - step))


def share(records: int, rank: int, world_size: int, batch_size: int, remainder: Remainder) -> Share:
    if remainder not in get_args(Remainder):
        raise ShardsmithError(f"remainder cannot be {remainder!r}. Choose from {', '.join(get_args(Remainder))}.")
    per_step = world_size * batch_size
    steps = records // per_step if remainder == "drop" else -(-records // per_step)
    if not steps:
        raise ShardsmithError(
            f"{records:,} records do not fill one step of {world_size:,} ranks × {batch_size:,} records. "
            'Choose a smaller batch_size, or remainder="fill".'
        )
    total = {"fill": max(records, steps * world_size), "drop": steps * per_step, "uneven": records}[remainder]
    each, more = divmod(total, world_size)
    own = each + (rank < more)
    if remainder == "uneven":
        steps = -(-own // batch_size)
    return Share(rank * each + min(rank, more), own, steps, batch_size)


def share_or_none(records: int, rank: int, world_size: int, batch_size: int, remainder: Remainder) -> Share:
    """For the rest of an epoch, which may be too little for a step. The share is then empty."""
    if records < (world_size * batch_size if remainder == "drop" else 1):
        return Share(0, 0, 0, batch_size)
    return share(records, rank, world_size, batch_size, remainder)
