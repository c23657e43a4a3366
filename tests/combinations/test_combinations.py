"""Random configs, in which every allowed pair of choices meets, against a plain reference of what a config means.

COMBINATIONS=5 tries the configs and inputs of another seed, and COMBINATIONS=5-20 those of several.
"""

import os
import random
from functools import cache
from pathlib import Path

import combination_inputs
import pytest
import stage_runs
from combination_checks import check
from combination_runs import write_inputs
from config_choices import FACTORS, POINTLESS, REFUSED, job_of
from covering import Space, pairs_of

import groups
import runs
import shardsmith
from shardsmith.engine.batches import Scheduling
from shardsmith.pipeline.config import Config, validate
from shardsmith.pipeline.planning import Plan
from shardsmith.steps.read.settings import Source

SPACE = Space(FACTORS, REFUSED + POINTLESS)
FIRST_SEED, _, LAST_SEED = os.environ.get("COMBINATIONS", "0").partition("-")
SEEDS = range(int(FIRST_SEED), int(LAST_SEED or FIRST_SEED) + 1)


@cache
def rows_of(seed):
    return SPACE.covering(random.Random(seed))


NOT_VARIED = {
    **dict.fromkeys(
        ["documents", "separator", "encoding", "kind", "json_field", "json_orient", "csv_escape", "csv_columns"],
        "It only says how a file becomes records, which no later step can tell. tests/sources/ has it.",
    ),
    **dict.fromkeys(
        ["list", "base"], "It only names the files, as `path` does. tests/stages/test_web_inputs.py has it."
    ),
    "output": "It changes no record. The data sets that are sources are made with it, and tests/storage/ has S3.",
}
CASES = [(seed, number) for seed in SEEDS for number in range(len(rows_of(seed)))]


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    combination_inputs.write_models(folder := tmp_path_factory.mktemp("models"))
    return folder


@pytest.fixture
def enter(models, tmp_path, monkeypatch):
    """Makes a new working directory."""
    (tmp_path / "models").symlink_to(models)

    def enter(name):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)

    return enter


def build(job, slots=None):
    write_inputs(job)
    stage_runs.build(slots, **job.config)
    plan = Plan(validate(job.config), Scheduling(slots))
    plan.complete()
    groups.assert_no_cycle(plan)
    return runs.digests(Path("results"))


def one_change(row, chance):
    changes = [(name, value) for name, values in FACTORS.items() for value in values if value != row[name]]
    return dict([chance.choice([change for change in changes if SPACE.fits(row, *change)])])


@pytest.mark.parametrize(("seed", "number"), CASES)
def test_a_config_gives_the_records_of_the_reference_also_after_a_change(seed, number, enter):
    row, chance = rows_of(seed)[number], random.Random(f"{seed} {number}")
    change = one_change(row, chance)
    print(f"The choices are {row}, and the change is {change}.")
    job, changed = job_of(row, f"{seed} {number}"), job_of(row | change, f"{seed} {number}")

    enter("run")
    fresh = build(job, slots=chance.choice([1, 2, 8]))
    check(job)
    build(changed, slots=chance.choice([1, 2, 8]))
    check(changed)
    assert build(job, slots=chance.choice([1, 2, 8])) == fresh


@pytest.mark.parametrize("seed", SEEDS)
def test_shardsmith_run_gives_the_same_bytes(seed, enter):
    """For the two configs with the most choices that are not the default."""
    rows = sorted(rows_of(seed), key=lambda row: list(row.values()).count("-"))
    for number, row in enumerate(rows[:2]):
        job = job_of(row, seed)
        enter(f"here-{number}")
        expected = build(job)
        enter(f"command-{number}")
        write_inputs(job)
        runs.run(Path(), job.config)
        assert runs.digests(Path("results")) == expected, row


@pytest.mark.parametrize("seed", SEEDS)
def test_the_configs_cover_every_allowed_pair(seed):
    rows = rows_of(seed)
    assert all(SPACE.fits(row, name, value) for row in rows for name, value in row.items())
    left_out = set(SPACE.all_pairs()).difference(*map(pairs_of, rows))
    assert [pair for pair in left_out if SPACE.simplest(dict(pair))] == []


def test_each_key_is_varied_or_listed_with_a_reason():
    configs = [job_of(row, 0).config for row in rows_of(SEEDS[0])]
    values = {key: set() for key in (*Config.model_fields, *Source.model_fields)}
    for config in configs:
        for key in values:
            values[key].add(repr([own.get(key) for own in (config, config["input"][0], config["input"][-1])]))
    assert {key for key, own in values.items() if len(own) == 1} == set(NOT_VARIED)


@pytest.mark.parametrize("number", range(len(REFUSED)))
def test_what_is_left_out_as_refused_is_an_error(number, enter):
    rule, chance = REFUSED[number], random.Random(number)
    given = {name: chance.choice(values) for name, values in rule.items()}
    row = Space(FACTORS, [own for own in REFUSED if not own.keys() <= rule.keys()]).simplest(given)
    enter("refused")
    write_inputs(job := job_of(row, 0))
    with pytest.raises(shardsmith.ShardsmithError):
        stage_runs.build(**job.config)
    assert not Path("results/manifest.json").exists()
