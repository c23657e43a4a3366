"""The same job gives the same bytes in every release, or else its step has a new version. Caches rely on it."""

from golden_configs import CONFIGS
from golden_results import digest, pinned

from shardsmith.engine.rules import RULES
from shardsmith.engine.specs import READING_VERSION

# These two were true together. A step that is left out may change its version freely, as it writes no shard's bytes.
VERSIONS = {
    "reading": 4,
    "split": 1,
    "transform": 1,
    "filtering": 1,
    "count": 1,
    "merge": 1,
    "train": 2,
    "encode": 3,
    "test_items": 2,
    "screen": 2,
    "hash": 3,
    "dedup": 2,
    "minhash": 2,
    "tally": 1,
    "mix": 1,
    "shuffle": 3,
    "pack": 4,
}
SHARDS = "6e9ca495b4b84b82c7e3"


def test_pinned_bytes_change_only_with_the_version_of_a_step():
    versions = {step: READING_VERSION if step == "reading" else RULES[step].version for step in VERSIONS}
    shards = digest(str(pinned(name)["shards"]) for name in CONFIGS)
    assert versions == VERSIONS, f"Bring VERSIONS up to date, and set SHARDS to {shards}."
    assert shards == SHARDS, f"Unless a run was added, raise the version of the step at fault. Set SHARDS to {shards}."
