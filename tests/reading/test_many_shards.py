import os
import shutil
import subprocess
import sys

import pytest
from reading_cases import numbered

from shardsmith.core.counts import Counts
from shardsmith.dataset import waiting
from shardsmith.dataset.accounts import PackedPart, Size
from shardsmith.dataset.publish import publish
from shardsmith.dataset.shards import pack

SHARDS = 10_000
SCRIPT = """
import resource, sys, shardsmith
resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

def mapped():
    with open("/proc/self/maps") as maps:
        return sum(sys.argv[1] in line for line in maps)

data = shardsmith.open(sys.argv[1])
assert mapped() == 0
assert sum(int(data[number]["tokens"][0]) for number in range(1, len(data), 2)) == len(data) // 2
most, count = mapped(), 0
for batch in data.stream(batch_size=1000):
    most, count = max(most, mapped()), count + len(batch["tokens"])
print(count, most)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="counts mappings in /proc")
def test_ten_thousand_shards_need_few_descriptors_and_mappings(tmp_path):
    block = numbered(2)
    (shard,) = pack([block], block.schema, "lmdb", {}, tmp_path, "train", "part", "")
    (file,), parts = shard["files"], []
    (tmp_path / "train/lmdb").mkdir(parents=True)
    for number in range(SHARDS):
        os.link(tmp_path / waiting.copy_of(file)["path"], tmp_path / (path := f"train/lmdb/{number}.lmdb"))
        shards = {"lmdb": [shard | {"files": [file | {"path": path}]}]}
        parts.append(PackedPart("train", "web", Counts(2), Size(2, 0), shards))
    publish(tmp_path, parts, block.schema, {"lmdb": {}}, {})
    count, mappings = map(int, subprocess.check_output([sys.executable, "-c", SCRIPT, tmp_path]).split())
    shutil.rmtree(tmp_path / "train")
    assert count == 2 * SHARDS
    assert mappings < 3000
