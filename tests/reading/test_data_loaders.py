"""With the real PyTorch."""

import os
import subprocess
import sys
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from reading_cases import require_torch, store

import runs
import shardsmith
from shardsmith import ShardsmithError

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*fork:DeprecationWarning")

COUNT = 203
ROWS = np.repeat(np.arange(COUNT, dtype="uint16"), 5)
SMALL = {"buffer_size": "10kB"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    block = pa.record_batch({"tokens": pa.FixedSizeListArray.from_arrays(ROWS, 5)})
    return store(tmp_path_factory.mktemp("loaders"), block, {name: {} for name in runs.ID_FORMATS}, [100, 3, 100])


@pytest.fixture
def loader():
    kind = require_torch().utils.data.DataLoader

    def make(data, batch_size=None, workers=0, context="fork", **more):
        return kind(data, batch_size, num_workers=workers, multiprocessing_context=context if workers else None, **more)

    return make


def numbers(batches):
    return [batch["tokens"][:, 0].tolist() for batch in batches]


@pytest.mark.parametrize("format", runs.ID_FORMATS)
def test_both_styles_in_forked_workers_after_the_parent_has_read(format, folder, loader):
    data = shardsmith.open(folder, format=format)
    expected = numbers(data.stream(batch_size=8, **SMALL))
    assert numbers(loader(data.stream(batch_size=8, **SMALL), workers=3)) == expected
    assert sorted(chain(*numbers(loader(data, 16, workers=2, shuffle=True)))) == list(range(COUNT))


def test_both_styles_in_spawned_workers(folder, loader):
    data = shardsmith.open(folder, format="lmdb")
    stream = data.stream(batch_size=8, **SMALL)
    expected = numbers(stream)
    assert numbers(loader(stream, workers=2, context="spawn")) == expected
    with pytest.raises(ShardsmithError, match="follow"):
        stream.state_dict()
    assert list(chain(*numbers(loader(data, 16, workers=1, context="spawn")))) == list(range(COUNT))


def test_a_loader_that_makes_the_batches_takes_equal_steps_on_all_ranks(folder, loader):
    data = shardsmith.open(folder)
    by_rank = [numbers(loader(data.stream(0, 0, rank, 2, **SMALL), 10, workers=3)) for rank in range(2)]
    assert len(by_rank[0]) == len(by_rank[1])
    seen = list(chain(*chain(*by_rank)))
    assert len(seen) == COUNT + 1 and set(seen) == set(range(COUNT))


@pytest.mark.parametrize("own_batches", [True, False])
def test_resuming_with_another_number_of_workers(own_batches, folder, loader):
    data, seen, state = shardsmith.open(folder), [], None
    for workers, steps in [(0, None), (3, 4), (0, 3), (2, 5), (3, None)]:
        stream = data.stream(2, 1, batch_size=8 if own_batches else None, **SMALL)
        if state:
            stream.load_state_dict(state)
        batches = loader(stream, None if own_batches else 8, workers)
        seen.append(numbers(islice(stream.follow(batches), steps)))
        assert len(seen[-1]) == (steps or len(batches))
        state = stream.state_dict() if len(seen) > 1 else None
    assert list(chain(*seen[1:])) == seen[0]
    assert state["step"] == (26 if own_batches else COUNT)


def test_each_worker_can_save_and_load_its_own_state(folder, loader):
    """As torchdata's StatefulDataLoader has them do."""
    stream = shardsmith.open(folder).stream(batch_size=8, **SMALL)
    expected = numbers(stream)
    states = list(islice(loader(stream, workers=2, collate_fn=lambda _: stream.state_dict()), 6))[-2:]
    resumed = loader(stream, workers=2, worker_init_fn=lambda worker: stream.load_state_dict(states[worker]))
    assert numbers(resumed) == expected[6:]


def test_a_position_that_would_be_wrong_is_refused(folder, loader):
    stream = shardsmith.open(folder).stream(batch_size=8)
    persistent = loader(stream, workers=1, persistent_workers=True)
    next(iter(persistent))
    with pytest.raises(ShardsmithError, match=r"stream\.follow\(loader\)"):
        stream.state_dict()
    with pytest.raises(ShardsmithError, match="Persistent workers"):
        next(stream.follow(persistent))
    for wrong in loader(stream, workers=1, in_order=False), loader(shardsmith.open(folder).stream()):
        with pytest.raises(ShardsmithError, match="Cannot follow"):
            next(stream.follow(wrong))


def test_workers_do_not_repeat_windows(folder, loader):
    windows = shardsmith.open(folder).windows(7, 4, steps=9)
    assert [batch.tolist() for batch in loader(windows, workers=2)] == [batch.tolist() for batch in windows]


def test_torch_is_not_imported_and_may_come_later(folder):
    require_torch()
    script = """
import sys, shardsmith
data = shardsmith.open(sys.argv[1], format="mds")
stream = data.stream()
list(stream), list(data.windows(2, 2, steps=1)), data[0], stream.state_dict()
assert not {"torch", "pandas", "lmdb"} & set(sys.modules)
import warnings
from torch.utils.data import DataLoader
warnings.simplefilter("error")  # torch warns of arrays that are read-only
print([len(list(DataLoader(style, 100))) for style in (stream, data)])
"""
    assert subprocess.check_output([sys.executable, "-c", script, folder], text=True) == "[3, 3]\n"


@pytest.mark.skipif(sys.platform != "linux", reason="names the loopback interface")
def test_ranks_come_from_torch_distributed(folder, tmp_path):
    require_torch()
    script = """
import os, sys, shardsmith, torch.distributed as distributed
rank = int(os.fork() != 0)
distributed.init_process_group("gloo", init_method=f"file://{sys.argv[2]}", rank=rank, world_size=2)
seen = []
for batch in shardsmith.open(sys.argv[1]).stream(batch_size=101):
    distributed.all_gather_object(both := [None, None], batch["tokens"][:, 0].tolist())
    seen += both[0] + both[1]
distributed.destroy_process_group()
if rank:
    os.wait()
    print(sorted(seen))
"""
    command, loopback = (
        [sys.executable, "-c", script, folder, tmp_path / "meeting"],
        os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    )
    assert subprocess.check_output(command, env=loopback, text=True, timeout=120) == f"{list(range(COUNT))}\n"


def test_the_example_learns(tmp_path):
    require_torch()
    cycles = [np.arange(start, start + 90, dtype="uint16") % 23 for start in range(40)]
    with shardsmith.Writer(tmp_path / "results", "npz") as writer:
        writer.write({"tokens": cycles})
    example = Path(__file__).parents[2] / "examples/train_tiny_model.py"
    command = [sys.executable, example, "--steps", "20"]
    lines = subprocess.check_output(
        command, cwd=tmp_path, env=os.environ | {"OMP_NUM_THREADS": "1"}, text=True
    ).splitlines()
    first, last = (float(line.split()[-1]) for line in (lines[0], lines[-1]))
    assert last < first / 2
