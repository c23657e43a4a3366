"""Stops reading after the first records, and corrects the tally for what the readers had parsed beyond them."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from shardsmith.core import arrays
from shardsmith.sources.base import FILE_STEP, Tally
from shardsmith.sources.origins import gathered
from shardsmith.sources.spaces import Positions


def first_records(blocks: Iterable[pa.RecordBatch], tally: Tally, has_pieces: bool) -> Iterator[pa.RecordBatch]:
    """The first `tally.limit` records count, with those that the readers drop. A large document is taken whole."""
    assert tally.limit is not None
    rows = documents = 0
    for block in filter(len, blocks):
        firsts = arrays.numbers(block["first"]) if has_pieces else np.ones(len(block), np.bool_)
        numbers, stop = documents + np.cumsum(firsts), len(block)
        if numbers[-1] + tally.dropped.total() > tally.limit:
            files, lines = gathered(tally).locate(np.arange(rows, rows + len(block)))
            numbers += np.searchsorted(_drops(tally)[0], files * FILE_STEP + lines)
            stop = int(np.append(firsts & (numbers > tally.limit), True).argmax())
        elif tally.postponed:
            raise tally.postponed
        rows, documents = rows + stop, documents + int(np.count_nonzero(firsts[:stop]))
        yield block[:stop]
        if stop < len(block) or (numbers[-1] >= tally.limit and (not has_pieces or block["last"][-1].as_py())):
            break
    places, reasons = (own[: tally.limit - documents] for own in _drops(tally))
    tally.dropped = Counter(reasons.tolist())
    tally.drops = [(reason, places[reasons == reason]) for reason in tally.dropped]
    tally.read = documents + tally.dropped.total()
    del tally.rejected[tally.dropped["invalid"] :]
    if tally.postponed and tally.rejected:
        raise tally.postponed


def _drops(tally: Tally) -> tuple[Positions, np.ndarray]:
    """The places of the dropped records in ascending order, and their reasons."""
    places = np.concatenate([np.zeros(0, np.int64), *(own for _, own in tally.drops)])
    reasons = np.repeat([reason for reason, _ in tally.drops], [len(own) for _, own in tally.drops] or 0)
    order = np.argsort(places, kind="stable")
    return places[order], reasons[order]
