"""A data set of every format_version opens, whole. make.py wrote them."""

from pathlib import Path

import pytest
from make import CONFIGS, RECORDS, TEXTS

import runs
import shardsmith
from shardsmith.dataset.manifest import FORMAT_VERSION


@pytest.mark.parametrize("name", CONFIGS)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_data_set_opens(tmp_path, version, name):
    folder = Path(__file__).parent / str(version) / name
    for format in CONFIGS[name]["formats"]:
        data = shardsmith.open(folder, format=format)
        if name == "records":
            assert [{**record, "scores": list(record["scores"])} for record in data] == RECORDS
        else:
            assert [data.decode(number) for number in range(len(data))] == TEXTS
    runs.command(tmp_path, [runs.BIN / "shardsmith", "verify", folder])
