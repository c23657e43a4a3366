"""Output to S3, on a SeaweedFS server on loopback that shares the machine's cores.

mds   2 GB of rows, four columns of 2,048, from Arrow files to MDS on S3: the workflow against a local run followed
      by `rclone copy`, and against Mosaic's MDSWriter, which has the rows in memory before its clock starts

Needs seaweedfs and rclone from conda-forge, and the peers: run `.ci/install-peers DIR`, and set SHARDSMITH_PEERS=DIR.
"""

import hashlib
import importlib
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import records
from harness import HERE, MB, PEERS, Bench, Run, main, peers_python, report, run, same, workflow

SIZE = 2000 * MB
SHARD_BYTES = 128 * MB
URL = "s3://bucket/data"


@contextmanager
def _server(folder: Path) -> Iterator[Any]:
    """Each side has an empty server of its own."""
    sys.path.append(str(HERE.parent / "tests"))
    (folder / "server").mkdir()
    server = importlib.import_module("servers").S3Server(folder / "server")
    server.start()
    try:
        yield server
    finally:
        server.stop()
        shutil.rmtree(folder / "server")


def _samples_digest(server: Any, folder: str) -> str:
    """Of the samples of all MDS shards on the server, end to end. A shard starts with a count and offsets."""
    digest = hashlib.sha256()
    for shard in json.loads(server.get(f"{folder}/index.json"))["shards"]:
        content = server.get(f"{folder}/{shard['raw_data']['basename']}")
        offsets = np.frombuffer(content, "<u4", shard["samples"] + 1, 4)
        digest.update(memoryview(content)[offsets[0] : offsets[-1]])
    return digest.hexdigest()


def mds(bench: Bench) -> None:
    if not (shutil.which("weed") and shutil.which("rclone")):
        sys.exit("This case needs `weed` and `rclone`: install seaweedfs and rclone from conda-forge.")
    for name in [name for name in os.environ if name.startswith(("AWS_", "RCLONE_"))]:
        del os.environ[name]
    python, arrays = peers_python(), records.bert_rows(bench.scaled(SIZE / records.ROW_BYTES))
    records.write_arrow(arrays, bench.scratch / "rows")
    np.savez(bench.scratch / "rows.npz", allow_pickle=False, **arrays)
    expected = hashlib.sha256()
    for sample in zip(*(arrays[name] for name in sorted(arrays)), strict=True):
        expected.update(b"".join(sample))
    del arrays
    config = {"input": str(bench.scratch / "rows"), "tokenizer": "none", "formats": ["mds"]}

    def checked(timed: Run, server: Any) -> Run:
        same("the samples on the server", _samples_digest(server, f"{URL}/train/mds"), expected.hexdigest())
        return timed

    def direct(out: Path) -> Run:
        (out / "config.yaml").write_text(json.dumps({**config, "output": URL}))
        command = [str(Path(sys.executable).with_name("shardsmith")), "run", "config.yaml", "-j", "2"]
        with _server(out) as server:
            return checked(run(command, cwd=out, env=server.environment), server)

    def local_then_copy(out: Path) -> Run:
        with _server(out) as server:
            local = workflow(config, out)
            settings = ["--config", os.devnull, "--s3-provider=SeaweedFS", "--s3-env-auth", "--s3-no-check-bucket"]
            places = [str(out / "results"), URL.replace("s3://", ":s3:"), "--exclude=.shardsmith/**"]
            copy = run(["rclone", "copy", *places, *settings, "--s3-endpoint", server.endpoint], env=server.environment)
            return checked(replace(copy, seconds=local.seconds + copy.seconds, result=local.seconds), server)

    def mosaic(out: Path) -> Run:
        paths = python, PEERS / "write_mds.py", bench.scratch / "rows.npz"
        with _server(out) as server:
            own = {"S3_ENDPOINT_URL": server.endpoint, "TMPDIR": str(out)}
            return checked(run([*paths, f"{URL}/train/mds", SHARD_BYTES], env=server.environment | own), server)

    runs = bench.race({"ours": direct, "copy": local_then_copy, "mosaic": mosaic})
    ours, copy = runs["ours"].seconds, runs["copy"]
    print(f"The local run takes {copy.result:.1f} s of the {copy.seconds:.1f} s with rclone.")
    report("rows to MDS on S3, against MDSWriter from memory", ours, runs["mosaic"].seconds, "s")
    report("rows to MDS on S3, against a local run and rclone copy", ours, copy.seconds, "s", at_least=1 / 1.5)


if __name__ == "__main__":
    main(__doc__, [mds])
