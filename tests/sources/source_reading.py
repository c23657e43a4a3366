"""Reads files as the workflow's jobs do, and checks on the way what must hold of every part."""

import os
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, settings

from shardsmith import sources
from shardsmith.core.errors import InputError
from shardsmith.sources import Reading, Span, Tally, streams
from shardsmith.sources.origins import gathered
from shardsmith.sources.streams import seams

CLEAN = ["The ferry leaves at nine.", "Crème brûlée costs 7 €.", "Two lines:\nthis is the second."]
EXAMPLES = int(os.environ.get("SHARDSMITH_TEST_EXAMPLES", 50))
QUICK = settings(
    max_examples=EXAMPLES, derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)


def reading(**given):
    return replace(Reading("text", "file", None, None, "fail", 1 << 27), **given)


def write(folder, name, content):
    path = Path(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


@dataclass
class Result:
    documents: list = field(default_factory=list)
    pieces: list = field(default_factory=list)
    blocks: list = field(default_factory=list)
    rejected: list = field(default_factory=list)
    """Line numbers in the file."""
    origins: list = field(default_factory=list)
    """The file and line of each row of the blocks."""
    dropped: Counter = field(default_factory=Counter)
    repaired: int = 0
    lines: int = 0

    @property
    def table(self):
        return pa.Table.from_batches(self.blocks)

    @property
    def rows(self):
        return [row for block in self.blocks for row in block.to_pylist()]


def read_parts(parts, how, schema=None):
    result, is_open = Result(), False
    for spans in parts:
        tally = Tally()
        blocks = list(sources.read(spans, how, tally, schema))
        kept = 0
        for block in blocks:
            block.validate(full=True)
            assert block.num_rows
            if schema is not None:
                assert block.schema == schema
                kept += block.num_rows
                continue
            for piece in block.to_pylist():
                assert piece["first"] != is_open
                is_open, kept = not piece["last"], kept + piece["first"]
                result.documents += [""] * piece["first"]
                result.documents[-1] += piece["text"]
                result.pieces.append(piece["text"])
        assert tally.read == kept + tally.dropped.total()
        assert len(tally.rejected) == tally.dropped["invalid"]
        origins = gathered(tally)
        assert origins.count == sum(block.num_rows for block in blocks)
        files, lines = origins.locate(np.arange(origins.count))
        result.origins += zip((origins.files[file] for file in files), (lines + result.lines).tolist(), strict=True)
        result.blocks += blocks
        result.rejected += [result.lines + rejected.line for rejected in tally.rejected]
        result.dropped += tally.dropped
        result.repaired += tally.repaired
        result.lines += tally.lines
    assert not is_open
    return result


def _schema(path, how):
    return None if how.text else sources.schema(str(path), how)


def read(*paths, **given):
    """Whole files, as one part."""
    how = reading(**given)
    return read_parts([[Span(str(path)) for path in paths]], how, _schema(paths[0], how))


def read_cut(path, cuts=None, **given):
    """A part per range: those that `cut` gives, or those between the given shares of the file."""
    how, path, origin = reading(**given), str(path), None
    schema = _schema(path, how)
    if (ranges := sources.cut(path, how)) is None:
        origin, path = path, path + ".copy"
        sources.unpack(origin, Path(path), how)
        ranges = sources.byte_ranges(Path(path).stat().st_size, how.shard_size)
    if cuts is not None and (size := Path(path).stat().st_size):
        ranges = pairwise(sorted({0, size, *(cut % size for cut in cuts)}))
    return read_parts([[Span(path, start, stop, origin)] for start, stop in ranges], how, schema)


def failure(*paths, how=read, **given):
    with pytest.raises(InputError) as caught:
        how(*paths, **given)
    assert caught.value.file in map(str, paths)
    assert caught.value.cure in str(caught.value)
    return caught.value


@contextmanager
def small_chunks(size):
    """So that a tiny file meets the boundaries that a large one does."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "CHUNK", size)
        patch.setattr(streams, "SMALL", 0)
        patch.setattr(seams, "STEP", size + 3)
        yield
