"""Fixed-length rows against packings written a token at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.typing import NDArray

from shardsmith.core import blocks as core_blocks
from shardsmith.core.column_kinds import ROW_COLUMNS
from shardsmith.core.column_names import MASK, ORIGIN, SEGMENTS
from shardsmith.core.ragged import Ragged
from shardsmith.engine.context import Context
from shardsmith.engine.metrics import TokenizerInfo
from shardsmith.steps.columns.rows import PACKINGS, Rows, best_fit
from shardsmith.steps.columns.rows.windows import windows

quick = settings(max_examples=120, derandomize=True, database=None, deadline=None)
EVERY_COLUMN = {column: column for column in ROW_COLUMNS}
EOS = 2
MASK_TYPE = pa.large_list(pa.int8())

Row = list[list[int]]  # of segments
documents = st.lists(st.lists(st.integers(0, 6) | st.just(65535), max_size=30), max_size=25)
cuts = st.lists(st.integers(0, 25), max_size=5)


class Layout(NamedTuple):
    length: int
    packing: str
    columns: dict[str, str] | None
    pad_id: int
    special_ids: list[int]


def blocks_of(column: pa.Array, places: Sequence[int]) -> Iterator[pa.RecordBatch]:
    whole = pa.record_batch({"tokens": column, ORIGIN: np.arange(len(column), dtype=np.uint32)})
    return (whole[start:end] for start, end in pairwise([0, *sorted(places), len(whole) + max(places, default=0)]))


def rows(blocks: Iterator[pa.RecordBatch], layout: Layout) -> tuple[list[pa.RecordBatch], int]:
    """And the padding."""
    context, added = Context(Path(), Path(), "", print), dict(zip(["eos", "bos"], layout.special_ids, strict=False))
    context.metrics.tokenizer = TokenizerInfo("", "", 0, {"pad": layout.pad_id, "eos": None}, {"eos": None} | added, {})
    stage = Rows(layout.length, layout.packing, "tokens", layout.columns or {"tokens": "tokens"})
    return list(stage.apply(blocks, context)), context.metrics.counts.other["padding"]


def pack(given: list[list[int]], layout: Layout, places: Sequence[int] = ()) -> tuple[list[dict[str, Any]], int]:
    """On the way it checks that each row's origins and segments tell which tokens it has."""
    blocks, padding = rows(blocks_of(pa.array(given, pa.large_list(pa.uint16())), places), layout)
    assert all(block.num_rows for block in blocks)
    records, sizes = [record for block in blocks for record in block.to_pylist()], Counter()
    for record in records:
        lengths = record.pop(SEGMENTS)
        for origin, (start, end) in zip(record.pop(ORIGIN), pairwise([0, *np.cumsum(lengths)]), strict=True):
            sizes[origin] += end - start
            assert set(record.get("tokens", [])[start:end]) <= set(given[origin])
    assert [sizes[number] for number in range(len(given))] == list(map(len, given))
    return records, padding


def segments_of(given: list[list[int]], length: int) -> list[list[int]]:
    return [document[start : start + length] for document in given for start in range(0, len(document), length)]


def naive_concat(given: list[list[int]], length: int) -> list[Row]:
    found: list[Row] = []
    room = 0
    for document in given:
        for place, token in enumerate(document):
            if not room:
                found.append([[]])
                room = length
            elif not place:
                found[-1].append([])
            found[-1][-1].append(token)
            room -= 1
    return found


def naive_best_fit(sizes: list[int], length: int) -> list[int]:
    """How full each row ends up."""
    fills: list[int] = []
    for size in sorted(sizes, reverse=True):
        fitting = [fill for fill in fills if fill + size <= length]
        if fitting:
            fills[fills.index(max(fitting))] += size
        else:
            fills.append(size)
    return sorted(fills)


def naive_columns(row: Row, layout: Layout) -> dict[str, list[int]]:
    tokens = [token for segment in row for token in segment]
    padding = layout.length - len(tokens)
    labels = [label for segment in row for label in [-100, *segment[1:]]] + [-100] * padding
    return {
        "seq_lengths": [*map(len, row), *[padding] * bool(padding)],
        "tokens": tokens + [layout.pad_id] * padding,
        "input_ids": tokens + [layout.pad_id] * padding,
        "labels": labels,
        "loss_mask": [int(label != -100) for label in labels],
        "shifted_labels": [*labels[1:], -100],
        "shifted_loss_mask": [int(label != -100) for label in labels[1:]] + [0],
        "seq_starts": [sum(map(len, row[:number])) for number in range(len(row))],
        "attention_mask": [1] * len(tokens) + [0] * padding,
        "token_type_ids": [0] * layout.length,
        "special_tokens_mask": [int(token in layout.special_ids) for token in tokens] + [1] * padding,
        "position_ids": [place for segment in row for place in range(len(segment))] + [0] * padding,
    }


def segments_in(record: dict[str, list[int]]) -> Row:
    fill = sum(record["attention_mask"])
    starts = [place for place in range(fill) if record["position_ids"][place] == 0]
    return [record["tokens"][start:end] for start, end in pairwise([*starts, fill])]


@pytest.mark.parametrize("packing", ["concat", "pad"])
@quick
@given(documents, st.integers(1, 12), cuts, st.lists(st.sampled_from([0, EOS, 5, 65535]), max_size=2))
def test_rows_in_order(
    packing: str, given: list[list[int]], length: int, places: list[int], special: list[int]
) -> None:
    layout = Layout(length, packing, EVERY_COLUMN, EOS, special)
    expected = naive_concat(given, length) if packing == "concat" else [[one] for one in segments_of(given, length)]
    found, padding = pack(given, layout, places)
    assert found == [naive_columns(row, layout) for row in expected]
    assert padding == len(found) * length - sum(map(len, given))


@quick
@given(documents, st.integers(1, 40), cuts)
def test_best_fit_keeps_segments_whole_and_fills_like_the_textbook(
    given: list[list[int]], length: int, places: list[int]
) -> None:
    layout = Layout(length, "best-fit", EVERY_COLUMN, EOS, [EOS])
    found, padding = pack(given, layout, places)
    packed, segments = [segments_in(record) for record in found], segments_of(given, length)
    assert found == [naive_columns(row, layout) for row in packed] == pack(given, layout)[0]
    assert sorted(segment for row in packed for segment in row) == sorted(segments)
    assert sorted(sum(map(len, row)) for row in packed) == naive_best_fit(list(map(len, segments)), length)
    assert padding == len(found) * length - sum(map(len, given))


@pytest.mark.parametrize("packing", PACKINGS)
@quick
@given(documents, st.integers(1, 40), cuts)
def test_a_mask_stays_with_its_tokens(packing: str, given: list[list[int]], length: int, places: list[int]) -> None:
    """The odd ids are the trained ones."""
    masked = (
        block.append_column(MASK, pa.array([[id % 2 for id in own] for own in block[0].to_pylist()], MASK_TYPE))
        for block in blocks_of(pa.array(given, pa.large_list(pa.uint16())), places)
    )
    for block in rows(masked, Layout(length, packing, EVERY_COLUMN, EOS, []))[0]:
        for row in block.to_pylist():
            pairs = zip(row["tokens"], row["position_ids"], strict=True)
            assert row["labels"] == [id if id % 2 and position else -100 for id, position in pairs]


@pytest.mark.parametrize("seed", range(5))
def test_best_fit_with_many_segments_of_each_size(seed: int) -> None:
    random = np.random.default_rng(seed)
    sizes = random.choice(random.integers(1, 50, 8), 600).tolist()
    found, _ = pack([[1] * size for size in sizes], Layout(50, "best-fit", {"mask": "attention_mask"}, 0, []))
    assert sorted(sum(record["mask"]) for record in found) == naive_best_fit(sizes, 50)


def test_best_fit_stays_close_to_input_order() -> None:
    found, _ = pack([[1], [2] * 9, [3] * 2, [4] * 3, [5] * 4], Layout(4, "best-fit", None, 0, []))
    assert [record["tokens"] for record in found] == [[1, 4, 4, 4], [2] * 4, [2] * 4, [2, 3, 3, 0], [5] * 4]


@quick
@given(documents, st.integers(1, 150), cuts)
def test_windows_ignore_the_blocks(given: list[list[int]], size: int, places: list[int]) -> None:
    def grouped(places: list[int]) -> list[list[list[int]]]:
        blocks = blocks_of(pa.array(given, pa.large_list(pa.uint16())), places)
        return [window["tokens"].to_pylist() for window in windows(blocks, "tokens", size)]

    assert grouped(places) == grouped([])
    assert [document for window in grouped(places) for document in window] == given
    assert all(sum(map(len, window[:-1])) < size for window in grouped(places))


def flat(blocks: list[pa.RecordBatch], name: str) -> NDArray[Any]:
    return np.concatenate([block[name].flatten().to_numpy() for block in blocks])


@pytest.mark.parametrize("packing", PACKINGS)
def test_several_windows(packing: str) -> None:
    sizes = np.random.default_rng(0).lognormal(6, 1.3, 11_000).astype(np.int64)
    sizes[5] = 3_000_000
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    assert offsets[-1] > best_fit.WINDOW
    column = Ragged(np.arange(offsets[-1], dtype=np.uint32), offsets).to_lists()
    layout = Layout(1000, packing, {"tokens": "tokens", "mask": "attention_mask", "place": "position_ids"}, 0, [])
    blocks, padding = rows(blocks_of(column, range(0, len(sizes), 613)), layout)
    assert blocks == rows(blocks_of(column, []), layout)[0]

    real = flat(blocks, "mask").view(bool)
    tokens = flat(blocks, "tokens")[real]
    assert np.array_equal(np.sort(tokens) if packing == "best-fit" else tokens, np.arange(offsets[-1]))
    in_document = (np.arange(offsets[-1]) - np.repeat(offsets[:-1], sizes))[tokens]
    expected = np.minimum(in_document, tokens % 1000) if packing == "concat" else in_document % 1000
    assert np.array_equal(flat(blocks, "place")[real], expected)
    owners = np.repeat(flat(blocks, ORIGIN), flat(blocks, SEGMENTS))
    assert np.array_equal(owners, np.searchsorted(offsets, tokens, "right") - 1)
    assert padding == (~real).sum()
    assert padding < {"concat": 1000, "pad": len(tokens), "best-fit": len(tokens) / 200}[packing]


def test_padding_does_not_swell_the_blocks() -> None:
    column = pa.array([[7]] * 5000, pa.large_list(pa.uint16()))
    blocks, _ = rows(blocks_of(column, []), Layout(2048, "pad", EVERY_COLUMN, 0, []))
    sizes = [block.select(ROW_COLUMNS).drop_columns(["seq_lengths", "seq_starts"]).nbytes for block in blocks]
    assert sum(sizes) == 5000 * 2048 * 31
    assert max(sizes) < 5_000_000


@pytest.mark.parametrize("id_type", [pa.uint16(), pa.uint32()])
def test_names_and_types(id_type: pa.DataType) -> None:
    layout = Layout(3, "concat", {**EVERY_COLUMN, "targets": "input_ids"}, 0, [])
    (block,), _ = rows(blocks_of(pa.array([[4, 5]], pa.large_list(id_type)), []), layout)
    types = [
        id_type,
        pa.int32(),
        pa.int64(),
        pa.int8(),
        pa.int64(),
        pa.int8(),
        pa.int8(),
        pa.int8(),
        pa.int8(),
        pa.int32(),
        pa.int32(),
    ]
    assert core_blocks.visible(block.schema) == [*ROW_COLUMNS, "targets"]
    assert block["seq_lengths"].type == pa.large_list(pa.int32())
    assert block.drop_columns(["seq_lengths", "seq_starts"]).schema.types[: len(types)] == [
        pa.list_(type, 3) for type in types
    ]
    assert block["targets"].to_pylist() == [[4, 5, 0]]
