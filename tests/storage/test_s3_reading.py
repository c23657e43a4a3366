"""`shardsmith.open` and `Writer` on a real S3 server."""

import multiprocessing
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from storage_cases import contents, flipped, objects

import runs
import shardsmith
from shardsmith import ShardsmithError
from shardsmith.dataset import checks
from shardsmith.storage.locations import at

ROWS = np.arange(240 * 500, dtype=np.int32).reshape(240, 500)


def write(where, format="mds", rows=ROWS, shard_size="60KB", **options):
    with shardsmith.Writer(where, format, shard_size=shard_size, **options) as writer:
        writer.write({"tokens": rows})
    return where


def read(records):
    return np.stack([record["tokens"] for record in records])


def size_of(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


@pytest.mark.parametrize(
    ("format", "options"),
    [
        *((name, {}) for name in runs.ID_FORMATS),
        *((name, {"merge": True}) for name in ("lmdb", "megatron")),
        *((name, {"compression": "zstd"}) for name in ("mds", "litdata")),
    ],
)
def test_every_format_is_as_in_a_folder(s3, tmp_path, format, options):
    rows = ROWS % 65_536
    url, folder = (write(where, format, rows, shard_size="200KB", **options) for where in (s3.url(), tmp_path))
    assert objects(s3, url) == contents(folder)
    remote, local = shardsmith.open(url + "/"), shardsmith.open(folder)
    assert (read(remote) == rows).all() and (read(remote.stream(seed=1)) == read(local.stream(seed=1))).all()
    assert (next(iter(remote.windows(700, 8))) == next(iter(local.windows(700, 8)))).all()
    assert not checks.check(at(url)).faults


def test_a_copied_data_set_opens_and_decodes(s3, finished):
    url = s3.url()
    for path, content in contents(finished / "results").items():
        s3.put(f"{url}/{path}", content)
    assert shardsmith.open(url).decode(400) == shardsmith.open(finished / "results").decode(400) != ""


def test_a_writer_replaces_its_own_split_alone(s3):
    url = write(write(s3.url(), rows=ROWS[:90]), rows=ROWS[:5], split="test")
    write(url, rows=ROWS[100:110])
    assert (read(shardsmith.open(url)) == ROWS[100:110]).all() and len(shardsmith.open(url, "test")) == 5
    assert sum(path.endswith(".mds") for path in s3.objects(url)) == 2


def test_somebody_elses_object_is_not_replaced(s3):
    url = s3.url()
    s3.put(f"{url}/train/mds/index.json", b"mine")
    with pytest.raises(ShardsmithError, match="in the way"):
        write(url, rows=ROWS[:5])
    assert s3.get(f"{url}/train/mds/index.json") == b"mine"
    # The shard of that attempt is in no index, yet known to be ours.
    write(url, "npz", ROWS[:5])
    assert [path for path in s3.objects(url) if "/mds/" in path] == ["train/mds/index.json"]


def test_the_cache_keeps_its_size_and_what_is_not_its_own(s3, relay, tmp_path):
    url = write(s3.url())
    data = shardsmith.open(url, cache_dir=tmp_path, cache_size="200KB")
    (tmp_path / "mine").touch()
    relay.requests.clear()
    kept = []
    for number in range(len(data)):
        kept.append(data[number])
        assert size_of(tmp_path) <= 200_000
    assert (read(kept) == ROWS).all() and (tmp_path / "mine").exists()
    assert relay.take("GET", url) == list(data.index.path)
    assert (pickle.loads(pickle.dumps(data))[-1]["tokens"] == ROWS[-1]).all()
    assert relay.take("GET", url) == ["manifest.json", "index.parquet"]


def test_a_stream_fetches_a_shard_about_once_from_more_than_the_cache_holds(s3, relay, tmp_path):
    rows = np.arange(128 * 16 * 100, dtype=np.int32).reshape(-1, 100)
    url = write(s3.url(), "npz", rows, shard_size=16 * 400)
    two_groups = 64 * int(shardsmith.open(url).index.bytes.max())  # with less, the threads' timing decides what stays
    data = shardsmith.open(url, cache_dir=tmp_path, cache_size=two_groups)
    relay.requests.clear()
    found = read(data.stream(buffer_size="25KB"))[:, 0]
    assert sorted(found) == list(rows[:, 0]) != list(found)
    assert len(data.index) == 128 and len(relay.take("GET", url)) <= 128 + 32  # the epoch starts within a group


def read_all(data, seed, barrier):
    barrier.wait()
    numbers = np.random.default_rng(seed).permutation(len(ROWS))[:24]
    with ThreadPoolExecutor(2) as threads:
        assert (read(threads.map(data.__getitem__, numbers)) == ROWS[numbers]).all()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("cache_size", ["1GB", "1KB"])
def test_forked_processes_share_a_cache(s3, relay, tmp_path, cache_size):
    url = write(s3.url())
    data, context = shardsmith.open(url, cache_dir=tmp_path, cache_size=cache_size), multiprocessing.get_context("fork")
    assert (data[0]["tokens"] == ROWS[0]).all()
    barrier = context.Barrier(3)
    workers = [context.Process(target=read_all, args=(data, seed, barrier)) for seed in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0, 0]
    assert (max(Counter(relay.take("GET", url)).values()) == 1) == (cache_size == "1GB")


def test_damage_is_named_and_not_cached(s3, tmp_path):
    url = write(s3.url())
    data = shardsmith.open(url, cache_dir=tmp_path)
    one, two, three = (f"{url}/{path}" for path in data.index.path[:3])
    s3.put(one, flipped(s3.get(one)))
    s3.put(two, s3.get(two)[:-1])
    s3.delete(three)
    for first, message in zip(data.index.first_record, ["checksum", "truncated", "missing"], strict=False):
        with pytest.raises(ShardsmithError, match=rf"{url}/train/mds/.*{message}"):
            data[first]
    assert not list(tmp_path.iterdir())
    with pytest.raises(ShardsmithError, match=r"no manifest\.json here"):
        shardsmith.open(f"{url}/train")
