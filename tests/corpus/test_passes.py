import json
from collections import Counter
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
import xxhash
from hypothesis import given, settings
from hypothesis import strategies as st

from shardsmith.core import column_names
from shardsmith.core.column_names import ORIGIN, PART
from shardsmith.engine import digests, sorted_runs
from shardsmith.engine.context import Context
from shardsmith.engine.verdicts import Pass, Select, Verdicts
from shardsmith.steps.dedup import exact
from shardsmith.steps.dedup.exact_jobs import Duplicates
from shardsmith.steps.shuffle import random_keys

quick = settings(derandomize=True, deadline=None, max_examples=40, database=None)


def blocks_of(values, size):
    return pa.table(
        {"value": pa.array(values, pa.int64()), ORIGIN: pa.array(range(len(values)), pa.uint32())}
    ).to_batches(size)


def shuffled(folder, parts, seed, buckets, block=7):
    paths = [folder / f"{number}.arrow" for number in range(len(parts))]
    for number, (path, values) in enumerate(zip(paths, parts, strict=True)):
        random_keys.scatter(
            blocks_of(values, block), pa.schema({"value": pa.int64(), ORIGIN: pa.uint32()}), seed * 100 + number, path
        )
    found = [
        row for n in range(buckets) for block in random_keys.gather(paths, n, buckets) for row in block.to_pylist()
    ]
    assert all(parts[row[PART]][row[ORIGIN]] == row["value"] for row in found)
    return [row["value"] for row in found]


def test_the_order_depends_on_neither_blocks_runs_nor_buckets(tmp_path, monkeypatch):
    parts = [range(300), [], range(300, 310)]
    order = shuffled(tmp_path, parts, 0, 1, block=1000)
    monkeypatch.setattr(sorted_runs, "RUN_BYTES", 500)
    assert shuffled(tmp_path, parts, 0, 3) == order != sorted(order) == list(range(310))


def test_every_order_is_equally_likely(tmp_path):
    seen = Counter(tuple(shuffled(tmp_path, [[0, 1], [2]], seed, 2)) for seed in range(600))
    assert len(seen) == 6 and sum((count - 100) ** 2 / 100 for count in seen.values()) < 20.5  # chi-square, p = 0.001


@quick
@given(st.lists(st.lists(st.integers(0, 30), max_size=40), min_size=1, max_size=4), st.integers(1, 3))
def test_dedup_equals_a_set(tmp_path_factory, parts, buckets):
    folder = tmp_path_factory.mktemp("dedup")
    hashes, copies = [folder / f"hashes{n}" for n in range(len(parts))], [folder / f"copies{n}" for n in range(buckets)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sorted_runs, "RUN_BYTES", 300)
        for values, path in zip(parts, hashes, strict=True):
            exact.hash_part(blocks_of(values, 5), path, path.with_suffix(".npy"))
        for bucket, path in enumerate(copies):
            exact.find_copies(hashes, bucket, buckets, path)
    (folder / "listing").write_text(json.dumps([path.name for path in copies]))
    context = Context(folder, folder, "", print)
    kept = [
        value
        for number, (values, path) in enumerate(zip(parts, hashes, strict=True))
        for block in Select([Duplicates(f"{path.name}.npy", "listing", number)]).apply(blocks_of(values, 3), context)
        for value in block["value"].to_pylist()
    ]
    assert kept == list(dict.fromkeys(value for values in parts for value in values))


class Given(Pass):
    def __init__(self, uses, reason):
        self._verdicts = Verdicts(np.array(uses, np.uint8), reason)

    def verdicts(self, context):
        return self._verdicts


def test_verdicts_follow_the_origin_and_the_first_reason_counts(tmp_path):
    context = Context(tmp_path, tmp_path, "", print)
    context.metrics.counts.read = 5
    passes = [Given([0, 1, 1, 1, 1], None), Given([0, 0, 1, 1, 1], "one"), Given([1, 0, 0, 1, 1], "two")]
    (block,) = blocks_of(range(5), 5)
    (kept,) = Select(passes).apply([block.take([4, 3, 2, 1, 0])], context)
    counts = context.metrics.counts
    assert kept["value"].to_pylist() == [4, 3]
    assert (counts.read, counts.dropped) == (4, {"one": 1, "two": 1})


def maybe(values):
    return st.none() | values


NUMBER, TEXT = maybe(st.integers(0, 1)), maybe(st.sampled_from(["", "a", "aa"]))
COLUMNS = [
    (pa.int16(), NUMBER),
    (pa.bool_(), maybe(st.booleans())),
    (pa.string(), TEXT),
    (pa.decimal128(5, 1), maybe(st.sampled_from([Decimal(0), Decimal(1)]))),
    (pa.binary(2), maybe(st.sampled_from([b"ab", b"\0\0"]))),
    (pa.list_(pa.int32()), maybe(st.lists(NUMBER, max_size=2))),
    (pa.list_(pa.int8(), 2), maybe(st.lists(NUMBER, min_size=2, max_size=2))),
    (pa.large_list(pa.list_(pa.string())), maybe(st.lists(maybe(st.lists(TEXT, max_size=2)), max_size=2))),
    (pa.struct({"a": pa.string(), "b": pa.string()}), maybe(st.fixed_dictionaries({"a": TEXT, "b": TEXT}))),
    (pa.map_(pa.string(), pa.int8()), maybe(st.lists(st.tuples(st.sampled_from("ab"), NUMBER), max_size=2))),
]


@pytest.mark.parametrize(("type", "values"), COLUMNS, ids=[str(type) for type, _ in COLUMNS])
@quick
@given(data=st.data())
def test_hashes_are_equal_just_where_records_are(type, values, data):
    rows = data.draw(st.lists(values, min_size=2, max_size=12))
    block = pa.record_batch({"value": pa.array(rows, type)})
    found = list(map(tuple, digests.of_records(block).tolist()))
    assert [found.index(own) for own in found] == [rows.index(row) for row in rows]
    for number, row in enumerate(rows):
        for alone in block.slice(number, 1), pa.record_batch({"value": pa.array([row], type)}):
            assert tuple(digests.of_records(alone)[0].tolist()) == found[number]


def test_a_documents_side_is_as_documented():
    block = pa.record_batch({column_names.TEXT + "tokens": ["crème"], "url": ["a"]})
    draw = int.from_bytes(xxhash.xxh3_128_digest("crème".encode())[12:], "little")
    assert digests.draws(digests.of_records(block)).tolist() == [draw]
    assert digests.is_held_out(np.array([0, 2**30 - 1, 2**30], np.uint32), 0.25).tolist() == [True, True, False]
