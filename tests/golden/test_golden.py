"""A config gives what it gave in the release. pin.py wrote the values in pinned/, with the released code."""

import itertools

import pytest
from golden_configs import CONFIGS, STREAMS
from golden_results import STEPS_BEFORE_SAVING, GoldenRun, digest, pinned, spell


@pytest.fixture(scope="module", params=CONFIGS)
def run(request, tmp_path_factory):
    return GoldenRun(request.param, tmp_path_factory.mktemp(request.param))


def test_every_format_has_the_records_in_their_order(run):
    expected = pinned(run.name)["records"]
    assert {format: run.records(format) for format in run.formats} == dict.fromkeys(run.formats, expected)


def test_counts(run):
    assert run.counts() == pinned(run.name)["counts"]


def test_origins(run):
    assert run.origins() == pinned(run.name)["origins"]


def test_shard_bytes(run):
    assert run.shards() == pinned(run.name)["shards"]


def test_streams_keep_their_order_and_resume_from_saved_states(run):
    saved, found = pinned(run.name)["streams"], {}
    for name in STREAMS.get(run.name, {}):
        fresh, resumed = run.stream(name), run.stream(name)
        resumed.load_state_dict(saved[name]["state"])
        found[name] = digest(map(spell, itertools.islice(fresh, STEPS_BEFORE_SAVING))), digest(map(spell, resumed))
    assert found == {name: (steps["before"], steps["after"]) for name, steps in saved.items()}
