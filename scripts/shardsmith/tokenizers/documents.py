"""Blocks of documents to blocks of ids, with the tokens that go around lines and documents."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Tokenizer

Engine = Callable[[Iterable[Ragged]], Iterator[Ragged]]
"""Yields a block of ids for each block of texts, and may read ahead."""


class Texts(NamedTuple):
    """Documents, or pieces of large ones."""

    rows: Ragged
    first: NDArray[np.bool_]
    """Whether each row starts a document."""
    last: NDArray[np.bool_]


class Marks(NamedTuple):
    bos: int | None
    eos: int | None
    newline: int | None


def marks_of(tokenizer: Tokenizer, bos: bool | str, eos: bool | str, newline: str | None) -> Marks:
    return Marks(_mark(tokenizer, "bos", bos), _mark(tokenizer, "eos", eos), _mark(tokenizer, "newline", newline))


def _mark(tokenizer: Tokenizer, key: str, wanted: bool | str | None) -> int | None:
    if not wanted:
        return None
    if isinstance(wanted, str):
        if (id := tokenizer.token_id(wanted)) is None:
            raise ShardsmithError(f"`{key}`: the tokenizer has no token {wanted!r}. Name one of its vocabulary.")
    elif (id := tokenizer.own_ids()[key]) is None:
        raise ShardsmithError(
            f"`{key}`: the tokenizer has no {key.upper()} of its own. Set it to a token, or to false."
        )
    return id


def encode(blocks: Iterable[Texts], engine: Engine, marks: Marks, by_line: bool) -> Iterator[Ragged]:
    """A row of ids for each row of the blocks."""
    waiting: deque[tuple[NDArray[np.bool_], NDArray[np.bool_], NDArray[np.int64] | None]] = deque()

    def texts() -> Iterator[Ragged]:
        for block in blocks:
            rows, bounds = block.rows, None
            if by_line or marks.newline is not None:
                rows, bounds = rows.lines()
            waiting.append((block.first, block.last, bounds))
            yield rows

    for ids in engine(texts()):
        first, last, bounds = waiting.popleft()
        if bounds is not None:
            every = np.ones(len(ids), np.bool_)
            ids = ids.framed(None, every, marks.newline, every)
            ids = Ragged(ids.values, ids.offsets[bounds])
        yield ids.framed(marks.bos, first, marks.eos, last)
