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
    spelt_bos: str | None = None
    """A text that starts with this brings its own BOS, and gets no second one."""

    def ids(self) -> dict[str, int | None]:
        return {"bos": self.bos, "eos": self.eos, "newline": self.newline}

    def gets_bos(self, texts: Ragged) -> NDArray[np.bool_]:
        """Whether BOS is put before each text, if it starts a document."""
        if self.spelt_bos is None:
            return np.full(len(texts), self.bos is not None)
        import pyarrow.compute as pc

        lacks_it: NDArray[np.bool_] = ~pc.starts_with(texts.to_binary(), self.spelt_bos).to_numpy(zero_copy_only=False)
        return lacks_it


def marks_of(tokenizer: Tokenizer, bos: bool | str | None, eos: bool | str, newline: str | None) -> Marks:
    """With `bos` None, a document starts as the model's own tokenizer would start it."""
    marks = Marks(_mark(tokenizer, "bos", bos), _mark(tokenizer, "eos", eos), _mark(tokenizer, "newline", newline))
    if bos is not None or not (prefix := tokenizer.prefix_ids()):
        return marks
    names = [tokenizer.token_name(id) or "" for id in prefix]
    if len(prefix) > 1:
        raise ShardsmithError(
            f"The model's own tokenizer starts each text with {''.join(names)}, and `bos` adds only one token. "
            f'Set `bos: false`. To have them all, also set `text: "{"".join(names)}{{text}}"` and '
            "`parse_special_tokens: true`."
        )
    is_parsed = prefix[0] in tokenizer.encode(Ragged.from_strings(names)).values
    return marks._replace(bos=prefix[0], spelt_bos=names[0] if is_parsed else None)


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
            first = block.first & marks.gets_bos(block.rows) if marks.spelt_bos else block.first
            waiting.append((first, block.last, bounds))
            yield rows

    for ids in engine(texts()):
        first, last, bounds = waiting.popleft()
        if bounds is not None:
            every = np.ones(len(ids), np.bool_)
            ids = ids.framed(None, every, marks.newline, every)
            ids = Ragged(ids.values, ids.offsets[bounds])
        yield ids.framed(marks.bos, first, marks.eos, last)
