import json
import pickle
import shutil
from collections import Counter
from itertools import chain, islice, product

import numpy as np
import pytest
from reading_cases import VARIANTS, batch_numbers, numbered, numbers, store

import shardsmith
from shardsmith import ShardsmithError
from shardsmith.dataset.reading import ranks
from shardsmith.dataset.reading.shards import Shards

COUNT = 1009
SIZES, SOURCES = [400, 1, 9, 300, 199, 100], ["web", "web", "rare", "web", "web", "books"]
SOURCE_OF = np.repeat(SOURCES, SIZES)
SMALL = {"buffer_size": "30kB"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return shardsmith.open(store(tmp_path_factory.mktemp("streams"), numbered(COUNT), {"npz": {}}, SIZES, SOURCES))


@pytest.fixture
def loads(monkeypatch):
    """The ranges of records that are read from disk."""
    ranges, load = [], Shards.load

    def noting(self, shard, start, stop):
        ranges.append(range(self.firsts[shard] + start, self.firsts[shard] + stop))
        return load(self, shard, start, stop)

    monkeypatch.setattr(Shards, "load", noting)
    return ranges


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_format_gives_each_record_once_in_equal_steps(variant, tmp_path):
    data = shardsmith.open(store(tmp_path, numbered(COUNT), VARIANTS[variant], SIZES, SOURCES))
    by_rank = [batch_numbers(data.stream(1, 2, rank, 3, batch_size=8, **SMALL)) for rank in range(3)]
    assert [len(batches) for batches in by_rank] == [43] * 3
    assert sorted(chain(*chain(*by_rank))) == list(range(COUNT))
    # 337 records need a 43rd step, so a rank with 336 keeps one back for it.
    assert [[len(batch) for batch in batches[-3:]] for batches in by_rank] == [[8, 8, 1], [8, 7, 1], [8, 7, 1]]


def test_shares_for_all_small_numbers():
    for records, world_size, size in product(range(1, 50), range(1, 7), range(1, 6)):
        for remainder in ["fill", "uneven", "drop"][: 2 + (records >= world_size * size)]:
            shares = [ranks.share(records, rank, world_size, size, remainder) for rank in range(world_size)]
            batches = [np.diff([share.before(step) for step in range(share.steps + 1)]).tolist() for share in shares]
            total, steps = sum(map(sum, batches)), set(map(len, batches))
            assert [at for share in shares for at in range(share.first, share.first + share.records)] == [*range(total)]
            assert all(0 < batch <= size for batch in chain(*batches))
            if remainder == "drop":
                assert len(steps) == 1 and set(chain(*batches)) == {size} and 0 <= records - total < world_size * size
            elif remainder == "uneven":
                assert total == records and max(steps) - min(steps) <= 1
            else:
                assert steps == {-(-records // (world_size * size))} and 0 <= total - records < world_size
                assert total == records or size == 1 or records < world_size


def test_single_records_that_do_not_divide(data):
    def epoch(remainder, epoch=0):
        streams = [data.stream(0, epoch, rank, 4, remainder=remainder) for rank in range(4)]
        by_rank = [numbers(stream) for stream in streams]
        assert list(map(len, by_rank)) == list(map(len, streams))
        return list(map(len, by_rank)), set(chain(*by_rank))

    assert epoch("fill") == ([253] * 4, set(range(COUNT)))
    assert epoch("uneven") == ([253, 252, 252, 252], set(range(COUNT)))
    dropping = [epoch("drop", number) for number in range(4)]
    assert all(steps == [252] * 4 and len(seen) == 1008 for steps, seen in dropping)
    assert len({frozenset(seen) for _, seen in dropping}) == 4


def test_more_ranks_than_records(tmp_path):
    data = shardsmith.open(store(tmp_path, numbered(2), {"mds": {}}, [2]))
    assert sorted(Counter(numbers(chain(*(data.stream(0, 0, rank, 5) for rank in range(5))))).values()) == [2, 3]
    assert [len(list(data.stream(0, 0, rank, 3, remainder="uneven"))) for rank in range(3)] == [1, 1, 0]


def test_the_order_follows_from_seed_and_epoch(data):
    stream = data.stream(seed=5, epoch=1, **SMALL)
    order = numbers(stream)
    assert order == numbers(stream) == numbers(pickle.loads(pickle.dumps(stream)))
    assert len(pickle.dumps(stream)) < 1000
    # Saved states rely on it: another order here needs another STATE_VERSION.
    assert order[:5] == [552, 659, 738, 336, 195]
    for other in data.stream(6, 1, **SMALL), data.stream(5, 2, **SMALL):
        assert abs(np.corrcoef(np.argsort(order), np.argsort(numbers(other)))[0, 1]) < 0.3
    assert abs(np.corrcoef(order, range(COUNT))[0, 1]) < 0.3
    assert np.mean(np.abs(np.diff(order)) == 1) < 0.05


def test_ranks_get_other_records_each_epoch_even_from_one_shard(tmp_path):
    data = shardsmith.open(store(tmp_path, numbered(COUNT), {"lmdb": {}}, [COUNT]))
    first, second = (set(numbers(data.stream(0, epoch, 0, 2))) for epoch in range(2))
    assert 180 < len(first & second) < 330


def test_the_disk_is_read_once_in_long_stretches(tmp_path, loads):
    data = shardsmith.open(store(tmp_path, numbered(60_000), {"megatron": {}}, [20_000] * 3))
    assert len(list(data.stream(buffer_size="4MB"))) == 60_000
    assert sorted(chain(*loads)) == list(range(60_000))
    assert len(loads) < 270


@pytest.mark.parametrize("batch_size", [None, 7])
def test_resuming_at_any_step_reads_only_what_is_left(batch_size, data, loads, tmp_path):
    read = batch_numbers if batch_size else numbers
    arguments = {"seed": 3, "epoch": 4, "world_size": 2, "batch_size": batch_size, **SMALL}
    whole, first_rank = read(data.stream(rank=1, **arguments)), data.stream(rank=0, **arguments)
    states = [first_rank.state_dict(), *(first_rank.state_dict() for _ in first_rank)]
    moved = shardsmith.open(shutil.copytree(data.path, tmp_path / "moved"))
    for step in [*range(0, len(whole), 5 if batch_size else 37), len(whole)]:
        loads.clear()
        stream = moved.stream(rank=1, **arguments)
        stream.load_state_dict(json.loads(json.dumps(states[step])))
        assert (len(stream), stream.state_dict()) == (len(whole) - step, states[step])
        assert read(stream) == whole[step:]
        assert stream.state_dict() == states[-1]
        assert sum(map(len, loads)) <= len(stream) * (batch_size or 1) + 30_000 // 256


@pytest.mark.parametrize(
    "other",
    [
        {"seed": 1},
        {"epoch": 1},
        {"buffer_size": 1000},
        {"remainder": "drop"},
        {"weights": {"web": 1, "books": 1, "rare": 1}},
    ],
)
def test_a_state_of_another_order_is_refused(other, data):
    with pytest.raises(ShardsmithError, match=f"saved with {next(iter(other))}="):
        data.stream(**other).load_state_dict(data.stream().state_dict())


def test_a_state_of_other_records_is_refused(data, tmp_path):
    other = shardsmith.open(store(tmp_path, numbered(COUNT, 5), {"npz": {}}, SIZES, SOURCES))
    with pytest.raises(ShardsmithError, match="saved with data="):
        other.stream().load_state_dict(data.stream().state_dict())


def test_weights_hold_over_the_epoch_and_within_each_stretch_of_it(data):
    weights = {"web": 5, "books": 3, "rare": 2}
    by_rank = [numbers(data.stream(0, 0, rank, 2, weights=weights, remainder="uneven", **SMALL)) for rank in range(2)]
    seen = Counter(chain(*by_rank))
    assert Counter(SOURCE_OF[list(seen.elements())]) == {"web": 504, "books": 303, "rare": 202}
    repeats = {source: {seen[number] for number in np.flatnonzero(source == SOURCE_OF)} for source in weights}
    assert repeats == {"web": {0, 1}, "books": {3, 4}, "rare": {22, 23}}
    for order in by_rank:
        for start in range(0, 500, 100):
            assert 14 <= Counter(SOURCE_OF[order[start : start + 100]])["rare"] <= 26


def test_a_source_that_is_not_used_up_goes_on_in_the_next_epoch(data):
    epochs = [set(numbers(data.stream(7, epoch, weights={"web": 0.3, "books": 0.7, "rare": 0}))) for epoch in range(3)]
    web, books = (set(np.flatnonzero(source == SOURCE_OF)) for source in ("web", "books"))
    assert epochs[0] & epochs[1] == books
    assert set.union(*epochs) == web | books


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"seed": -1}, "seed cannot be -1"),
        ({"epoch": 0.5}, "epoch cannot be 0.5"),
        ({"rank": 1}, "Give both"),
        ({"rank": 2, "world_size": 2}, "no rank 2"),
        ({"batch_size": 0}, "batch_size cannot be 0"),
        ({"batch_size": 2000, "remainder": "drop"}, "do not fill one step"),
        ({"remainder": "pad"}, "Choose from fill, drop, uneven"),
        ({"buffer_size": "much"}, "not a size"),
        ({"weights": {"web": 1}}, r"\['web', 'rare', 'books'\]"),
        ({"weights": {"web": 0, "rare": 0, "books": 0}}, "no shares"),
        ({"weights": {"web": 1, "rare": float("nan"), "books": 0}}, "no shares"),
    ],
)
def test_wrong_arguments_are_refused_at_once(arguments, message, data):
    with pytest.raises(ShardsmithError, match=message):
        data.stream(**arguments)


def test_pickled_values_need_permission(tmp_path):
    store(tmp_path, numbered(9), {"lmdb": {"value": "pickle"}}, [9])
    data = shardsmith.open(tmp_path)
    for read in data.stream, lambda: data.windows(2, 2), lambda: list(data):
        with pytest.raises(ShardsmithError, match="allow_pickle=True"):
            read()
    assert len(list(shardsmith.open(tmp_path, allow_pickle=True).stream())) == 9


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("filler", [b"\x7f", b"\xff"])
def test_damage_met_while_reading_ahead_names_the_shard(variant, filler, tmp_path):
    data = shardsmith.open(store(tmp_path, numbered(COUNT), VARIANTS[variant], SIZES))
    row = data.index.iloc[3]
    companions = sorted(
        (file["path"] for file in row.companions), key=lambda path: not ("offsets" in path or path.endswith(".index"))
    )
    garbled = tmp_path / [*companions, row.path][0]
    garbled.write_bytes(filler * garbled.stat().st_size)
    with pytest.raises(ShardsmithError, match=f"{row.path}: damaged"):
        list(data.stream(**SMALL))


def test_damaged_text_names_the_shard(tmp_path):
    with shardsmith.Writer(tmp_path) as writer:
        writer.write({"text": ["one", "two"]})
    (shard,) = tmp_path.glob("train/mds/*.mds")
    shard.write_bytes(shard.read_bytes().replace(b"two", b"\xffwo"))
    with pytest.raises(ShardsmithError, match=f"{shard.name}: damaged"):
        list(shardsmith.open(tmp_path).stream(batch_size=2))


def test_a_new_pass_starts_from_the_beginning(data):
    stream = data.stream(**SMALL)
    assert numbers(islice(stream, 5)) == numbers(stream)[:5]
    assert stream.state_dict()["step"] == COUNT


def test_a_shard_that_is_removed_while_open_can_still_be_read(tmp_path):
    data = shardsmith.open(store(tmp_path, numbered(9), {"mds": {}}, [9]))
    before = numbers(data.stream())
    shutil.rmtree(tmp_path / "train")
    assert numbers(data.stream()) == before
