"""A stream's state, loaded with another number of ranks or another batch size."""

import json
import pickle
import sys
from collections import Counter
from itertools import chain, islice
from random import Random

import pytest
from reading_cases import batch_numbers, numbered, numbers, require_torch, store

import runs
import servers
import shardsmith

COUNT = 1009
RANK = """
import itertools, json, os, sys
import shardsmith, torch.distributed, torch.utils.data

torch.distributed.init_process_group("gloo")
name, steps = sys.argv[1], json.loads(sys.argv[2])
stream = shardsmith.open("data").stream(seed=3, batch_size=int(sys.argv[3]), buffer_size="30kB")
if os.path.exists("state.json"):
    stream.load_state_dict(json.load(open("state.json")))
loader, seen = torch.utils.data.DataLoader(stream, batch_size=None, num_workers=1), []
for batch in itertools.islice(stream.follow(loader), steps):
    seen += [int(ids[0]) for ids in batch["tokens"]]
    torch.distributed.barrier()  # A rank with a step more or less would wait here for ever.
torch.distributed.barrier()
json.dump(seen, open(f"seen-{name}-{torch.distributed.get_rank()}.json", "w"))
if not torch.distributed.get_rank():
    json.dump(stream.state_dict(), open("state.json", "w"))
torch.distributed.destroy_process_group()
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    sizes, sources = [400, 9, 500, 100], ["web", "rare", "web", "books"]
    return shardsmith.open(store(tmp_path_factory.mktemp("elastic"), numbered(COUNT), {"npz": {}}, sizes, sources))


def phase(data, state, world_size, batch_size, steps=None, **arguments):
    """The records that all ranks see, their numbers of steps, and the state afterwards."""
    by_rank, states = [], []
    for rank in range(world_size):
        stream = data.stream(1, 2, rank, world_size, batch_size=batch_size, **arguments)
        if state:
            stream.load_state_dict(json.loads(json.dumps(state)))
        stream = pickle.loads(pickle.dumps(stream))
        taken = list(islice(stream, steps))
        assert len(taken) == min(len(stream), len(stream) if steps is None else steps)
        by_rank.append(batch_numbers(taken) if batch_size else [[number] for number in numbers(taken)])
        states.append(stream.state_dict())
    return list(chain(*chain(*by_rank))), set(map(len, by_rank)), states[0]


@pytest.mark.parametrize("seed", range(40))
def test_each_unseen_record_comes_once_however_often_the_shape_changes(data, seed):
    chance, state, seen = Random(seed), None, Counter()
    arguments = {"buffer_size": chance.choice(["8kB", "30kB", "1GB"])}
    for is_last in [False] * chance.randint(1, 7) + [True]:
        world_size, batch_size = chance.randint(1, 7), chance.choice([None, 1, 2, 5, 16])
        left = (COUNT - len(seen)) // (world_size * (batch_size or 1))
        steps = None if is_last else chance.choice([0, 1, left // 3, left // 2, max(0, left - 1)])
        found, lengths, state = phase(data, state, world_size, batch_size, steps, **arguments)
        # Only to give every rank a last step is a record repeated, as without resuming.
        repeats = len(found) - len(set(found) - set(seen))
        assert len(lengths) == 1 and repeats < world_size and (not repeats or (batch_size or 1) == 1 or left == 0)
        seen.update(found)
    assert set(seen) == set(range(COUNT)) and len(json.dumps(state)) < 400


@pytest.mark.parametrize("steps", [1, 100, 143, 144, 145])
def test_the_repeats_that_filled_a_step_are_not_owed(data, steps):
    before, _, state = phase(data, None, 7, None, steps, buffer_size="1GB")
    assert sorted(phase(data, state, 1, 4, buffer_size="1GB")[0]) == sorted(set(range(COUNT)) - set(before))


@pytest.mark.parametrize(
    "arguments", [{"remainder": "uneven"}, {"remainder": "drop"}, {"weights": {"web": 1, "rare": 1, "books": 2}}]
)
def test_with_other_remainders_and_weights(data, arguments):
    before, _, state = phase(data, None, 3, 8, 20, buffer_size="30kB", **arguments)
    whole = phase(data, None, 1, 1, buffer_size="30kB", **arguments)[0]
    assert Counter(before + phase(data, state, 1, 1, buffer_size="30kB", **arguments)[0]) == Counter(whole)


def test_a_resized_stream_resumes_in_its_own_order(data):
    _, _, resized = phase(data, None, 3, 4, 30, buffer_size="30kB")
    first, _, later = phase(data, resized, 1, 7, 11, buffer_size="30kB")
    assert first + phase(data, later, 1, 7, buffer_size="30kB")[0] == phase(data, resized, 1, 7, buffer_size="30kB")[0]
    with pytest.raises(shardsmith.ShardsmithError, match="The state's step cannot be None"):
        phase(data, later | {"earlier": [[3, 4]]}, 1, 7, buffer_size="30kB")


def test_under_torchrun_from_two_ranks_to_one_and_to_three(tmp_path, monkeypatch):
    require_torch()
    store(tmp_path / "data", numbered(COUNT), {"mds": {}}, [500, 509])
    (tmp_path / "rank.py").write_text(RANK)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    for ranks, steps, batch_size in (2, "20", "8"), (1, "30", "8"), (3, "null", "5"):
        place = "--master-addr", "127.0.0.1", "--master-port", str(servers.free_ports(1)[0])
        command = [sys.executable, "-m", "torch.distributed.run", *place, f"--nproc-per-node={ranks}", "rank.py"]
        runs.command(tmp_path, [*command, str(ranks), steps, batch_size], timeout=300)
    seen = [json.loads(path.read_text()) for path in tmp_path.glob("seen-*.json")]
    assert len(seen) == 6 and sorted(chain(*seen)) == list(range(COUNT))
