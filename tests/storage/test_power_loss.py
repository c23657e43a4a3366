"""The real system calls of a switch: all that is new is on the disk before anything old is given up."""

import re
import shutil
import sys

import numpy as np
import pytest

import runs
import shardsmith

CALLS = "fsync,sync_file_range,rename,renameat,renameat2,unlink,unlinkat"


def traced(folder, command):
    """Each call that succeeded, as its name and its paths, in the order in which they ended."""
    runs.require(shutil.which("strace"), "strace")
    log = folder / "trace"
    runs.command(folder, ["strace", "-f", "--seccomp-bpf", "-qq", "-y", "-z", "-o", log, "-e", CALLS, *command])
    calls = []
    for name, arguments in re.findall(r"^\d+ +(\w+)\((.*)\) += 0$", log.read_text(), re.MULTILINE):
        paths = re.findall(r"<(.*?)>" if "sync" in name else r'"(.*?)"', arguments)
        calls.append((name.removesuffix("2").removesuffix("at"), *(folder / path for path in paths)))
    return calls


def require_durable_first(calls, output, old):
    new, work = {*runs.data_files(output)}, output / ".shardsmith"
    manifest = output / "manifest.json"

    def synced(start, stop):
        return {call[1] for call in calls[start:stop] if call[0] == "fsync"}

    moves = {call[2]: (place, call[1]) for place, call in enumerate(calls) if call[0] == "rename"}
    first_loss = min(place for place, call in enumerate(calls) if call[0] in ("unlink", "rename") and call[1] in old)
    assert calls[first_loss] == ("unlink", manifest) and old - new and new - old
    # Before it, the new files and the journal that can complete the switch are durable, with their names.
    for file in *(moves[path][1] for path in new if path in moves), work / "switch.json":
        assert {file, file.parent, work, output} <= synced(moves[file][0], first_loss)
    assert new - moves.keys() <= synced(0, first_loss)
    # The old manifest is gone for good before a shard moves, and the new one comes after all names are durable.
    arrivals = {path: moves[path][0] for path in new if path in moves}
    retired = {call[2]: place for place, call in enumerate(calls) if call[0] == "rename" and call[1] in old}
    assert output in synced(first_loss, min(*arrivals.values(), *retired.values()))
    for path in arrivals.keys() - {manifest}:
        folders = {folder for folder in path.parents if folder.is_relative_to(output)}
        assert folders <= synced(arrivals[path], arrivals[manifest])
    # The old shards have only been moved aside. They are deleted once the new data set is durable as a whole.
    deleted = [place for place, call in enumerate(calls) if call[0] == "unlink" and call[1] in retired]
    assert len(deleted) == len(old - new) and output in synced(arrivals[manifest], min(deleted))


def test_a_rerun(finished, tmp_path):
    folder = shutil.copytree(finished, tmp_path.resolve() / "run")
    old = set(runs.data_files(folder / "results"))
    (folder / "data/b.jsonl").unlink()
    runs.write(folder / "data/c.jsonl", runs.jsonl(runs.texts(9000, 7)))
    calls = traced(folder, [*runs.SHARDSMITH, "mine.yaml", "-j", "2", "--config", "shard_size=9MB"])
    require_durable_first(calls, folder / "results", old)
    first_wait = [call[0] for call in calls].index("fsync")
    assert sum(call[0] == "sync_file_range" for call in calls[:first_wait]) >= 2


@pytest.mark.parametrize("format", ["mds", "parquet"])
def test_a_writer(tmp_path, format):
    output = tmp_path.resolve() / "results"
    with shardsmith.Writer(output, format) as writer:
        writer.write({"label": np.arange(9)})
    old = set(runs.data_files(output))
    code = f"""import numpy, shardsmith
with shardsmith.Writer("results", "{format}", shard_size="400KB") as writer:
    writer.write({{"label": numpy.random.default_rng(0).integers(2**62, size=150_000)}})"""
    calls = traced(output.parent, [sys.executable, "-c", code])
    require_durable_first(calls, output, old)
    started = {call[1] for call in calls if call[0] == "sync_file_range"}
    assert any(path.is_relative_to(output / ".shardsmith/tmp") for path in started)  # while it was a draft
