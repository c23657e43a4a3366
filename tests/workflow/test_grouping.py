"""Which jobs share a cluster submission. test_slurm.py submits them."""

import random

import pytest

import groups
import runs
from runs import jsonl, texts, write
from shardsmith.engine.jobs import Job
from shardsmith.engine.specs import RunTasks
from shardsmith.orchestration import sizing

SHARD = 128_000_000
MIXTURE = [{"path": "a.jsonl", "weight": 2}, {"path": "b.jsonl", "weight": 1}]
CURATED = {"filters": ["gopher_repetition"], "dedup": "near", "decontaminate": ["b.jsonl"], "validation": 0.1}


@pytest.fixture
def plan_of(tmp_path, monkeypatch, model):
    write(tmp_path / "a.jsonl", jsonl(["x" * 990] * 200))
    write(tmp_path / "b.jsonl", jsonl(texts(20)))
    write(tmp_path / "tidy.py", b"def tidy(batch):\n    return batch\n")
    monkeypatch.chdir(tmp_path)

    def plan_of(more):
        config = {"input": "a.jsonl", "tokenizer": model, "formats": ["mds", "lmdb"], "shard_size": "1KB"}
        runs.configure(tmp_path, config | more)
        return runs.plan(tmp_path)

    return plan_of


@pytest.mark.parametrize(
    ("more", "together"),
    [
        ({}, {"encode", "pack"}),
        ({"tokenizer": {"train": "bpe", "vocab_size": 500}}, {"encode", "pack"}),
        ({"tokenizer": "none"}, {"pack"}),
        ({"lmdb": {"merge": True}}, {"encode", "pack"}),
        ({"validation": 0.1}, {"hash", "encode", "pack"}),
        ({"dedup": "near"}, {"encode", "pack"}),
        ({"shuffle": True, "dedup": True, "validation": 0.1}, {"encode", "shuffle"}),
        ({"decontaminate": ["b.jsonl"]}, {"screen", "encode", "pack"}),
        ({"transform": "tidy.py:tidy"}, {"transform"}),
        ({"token_budget": 1000}, {"encode", "tally"}),
        ({"input": MIXTURE, "shuffle": True}, {"encode", "tally"}),
        ({"dedup": "near", "max_length": 100}, {"encode", "survivors", "hash", "minhash"}),
        ({**CURATED, "input": MIXTURE, "shuffle": True}, {"encode", "tally", "shuffle"}),
    ],
)
def test_submissions_are_full_and_none_waits_for_itself(plan_of, more, together):
    plan = plan_of(more)
    groups.assert_no_cycle(plan)
    found = groups.submissions(plan.jobs.by_id.values())
    assert together in [{job.rule for job in group} for group in found]
    assert len(found) < len(plan.jobs.by_id) / 20
    assert max(sum(map(sizing.minutes_of, group)) for group in found) <= sizing.GROUP_MINUTES


def test_a_steps_resources_reach_its_jobs_and_keep_them_from_the_jobs_of_other_steps(plan_of):
    def source(path, **resources):
        return {"path": path, "transform": {"call": "tidy.py:tidy", "resources": resources}}

    plan = plan_of({"input": [source("a.jsonl", threads=4, mem_mb=9000, gpu=1), source("b.jsonl", threads=2)]})
    groups.assert_no_cycle(plan)
    found = groups.submissions(plan.jobs.by_id.values())
    sizes = [{(job.rule, *sizing.size_of(job, SHARD)[2:]) for job in group} for group in found]
    assert {tuple(sorted(group)) for group in sizes} == {
        (("transform", 4, 1),),
        (("transform", 2, 0),),
        (("encode", 1, 0), ("pack", 1, 0)),
    }
    assert {sizing.size_of(job, SHARD).mem_mb for job in plan.jobs.by_id.values() if job.resources.gpu} == {9000}


def test_jobs_that_could_run_at_once_are_not_chained(plan_of):
    """All parts need the index of the test set, and the merged file needs all parts."""
    plan = plan_of({"decontaminate": ["b.jsonl"], "lmdb": {"merge": True}})
    chains = groups.submissions(plan.jobs.by_id.values(), minutes=1)
    assert {tuple(sorted(job.rule for job in chain)) for chain in chains} == {
        ("test_items",),
        ("encode", "pack", "screen"),
        ("pack",),
    }


def test_no_submission_waits_for_itself_in_any_graph():
    chance, chained = random.Random(0), 0
    for _ in range(300):
        jobs = []
        for number in range(chance.randrange(2, 25)):
            step = chance.choice(["encode", "pack", "hash", "tally", "shuffle", "listing", "mix"])
            spec = None if step in ("listing", "mix") else RunTasks({}, False, False)
            needs = chance.sample(jobs, min(len(jobs), chance.randrange(3)))
            jobs.append(Job(step, str(number), spec, [job.file() for job in needs], 0, ["a", chance.choice("xy")]))
        for minutes in 1, 4, 100:
            found = groups.submissions(jobs, minutes, {job.id for job in jobs if chance.random() < 0.3})
            groups.assert_can_finish(jobs, found)
            chained += any(len({job.rule for job in group}) > 1 for group in found)
    assert chained > 300


def test_the_check_finds_a_pass_over_the_corpus_between_two_jobs_of_a_group(plan_of):
    jobs = list(plan_of({"token_budget": 1000}).jobs.by_id.values())
    around = [job for job in jobs if job.rule in ("encode", "pack")]
    others = [[job] for job in jobs if sizing.is_submitted(job) and job.rule not in ("encode", "pack")]
    with pytest.raises(AssertionError, match="waits for itself"):
        groups.assert_can_finish(jobs, [around, *others])


def test_scattered_work_is_gathered():
    jobs = [Job("hash", str(number), {}, [], SHARD) for number in range(1000)]
    first, *_ = groups.submissions(jobs, done={job.id for job in jobs if int(job.id) % 100})
    assert [job.id for job in first] == [str(number) for number in range(0, 1000, 100)]


@pytest.mark.parametrize(
    ("step", "count", "weight", "is_trivial"),
    [
        ("encode", 4, 1_000_000, True),
        ("encode", 1, SHARD, False),
        ("encode", 100, 1000, False),
        ("mix", 1, SHARD, True),
        ("mix", 1, 10 * SHARD, False),
        ("train", 1, 1000, False),
        ("transform", 1, 1000, False),
    ],
)
def test_only_little_work_of_our_own_is_left_to_the_login_node(step, count, weight, is_trivial):
    assert sizing.are_trivial([Job(step, "", {}, [], weight)] * count, SHARD) == is_trivial
