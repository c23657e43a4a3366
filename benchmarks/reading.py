"""The reader, as a training loop uses it. Every side has the same two cores.

streaming  a shuffled epoch over 2 GB of 2,048-token rows, and of images, against litdata and Mosaic on the same files
cold       a shuffled epoch over 4 GB that is not in the page cache, against a sequential read of the files

An image is 100 kB of noise on average, since no side decodes it. `streaming` needs the peers:
run `.ci/install-peers DIR`, and set SHARDSMITH_PEERS=DIR.
"""

import os
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import shardsmith
from harness import MB, PEERS, Bench, Run, call, main, peers_python, report, run, same

SIZE = 2000 * MB
ROW_LENGTH, IMAGE_BYTES = 2048, 100_000
RECORD_BYTES = {"tokens": 2 * ROW_LENGTH, "image": IMAGE_BYTES}
BATCH_SIZE = 32


def write(folder: Path, column: str, size: int, format: str) -> int:
    """Seeded rows of tokens, or labelled images. Returns how many."""
    random, count = np.random.default_rng(0), max(1, size // RECORD_BYTES[column])
    with shardsmith.Writer(folder, format, shard_size="64MB") as writer:
        for start in range(0, count, 500):
            rows = min(500, count - start)
            if column == "tokens":
                writer.write({"tokens": random.integers(0, 50_000, (rows, ROW_LENGTH), np.uint16)})
            else:
                sizes = random.integers(IMAGE_BYTES // 2, IMAGE_BYTES * 3 // 2, rows).tolist()
                writer.write({"image": list(map(random.bytes, sizes)), "label": random.integers(0, 1000, rows)})
    return count


def stream_records(folder: Path, column: str) -> dict[str, float]:
    """The same loop as in peers/stream_records.py."""
    open_data, count, total = shardsmith.open, 0, 0
    start = time.perf_counter()
    for record in open_data(folder).stream():
        count, total = count + 1, total + int(record[column][-1])
    return {"seconds": time.perf_counter() - start, "count": count, "total": total}


def _warm(folder: Path) -> None:
    """The files that were written first may have left the page cache."""
    for path in folder.glob("train/*/*"):
        path.read_bytes()


def _streaming(bench: Bench, column: str) -> None:
    python = peers_python()
    rivals: dict[str, Callable[[Path], Run]] = {}

    def ours(folder: Path, out: Path) -> Run:
        _warm(folder)
        return call(stream_records, folder, column)

    def peer(folder: Path, out: Path) -> Run:
        command: list[str | int | Path] = [
            python,
            PEERS / "stream_records.py",
            folder / "train" / folder.name,
            column,
            ROW_LENGTH,
        ]
        _warm(folder)
        private = {"HOME": str(out), "TMPDIR": str(out)}
        return run(command, env=private | {"AWS_EC2_METADATA_DISABLED": "true", "LITDATA_DISABLE_VERSION_CHECK": "1"})

    for format, library in ("mds", "Mosaic"), ("litdata", "litdata"):
        folder = bench.scratch / column / format
        count = write(folder, column, bench.scaled(SIZE), format)
        rivals |= {f"ours from {format}": partial(ours, folder), library: partial(peer, folder)}
    runs = bench.race(rivals)
    for name, found in runs.items():
        same(
            f"the records of {name}",
            (found.result["count"], found.result["total"]),
            (count, runs["Mosaic"].result["total"]),
        )
    speeds = {name: count / found.seconds for name, found in runs.items()}
    faster, slower = sorted(["Mosaic", "litdata"], key=speeds.__getitem__, reverse=True)
    for side in "ours from mds", "ours from litdata":
        what = f"{column} from {side.split()[-1]}, against {faster} ({slower}: {speeds[slower]:,.0f})"
        report(what, speeds[side], speeds[faster], "records/s", at_least=2)
    shutil.rmtree(bench.scratch / column)


def streaming(bench: Bench) -> None:
    for column in RECORD_BYTES:
        _streaming(bench, column)


def _disk_reads() -> int:
    return int(Path("/proc/self/io").read_text().split("\nread_bytes:")[1].split()[0])


def read_cold(folder: Path, shuffled: bool) -> dict[str, float]:
    data, files = shardsmith.open(folder), sorted(path for path in (folder / "train").rglob("*") if path.is_file())
    _warm(folder)  # so that whoever comes first does not fill a virtual disk's own cache for the other
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    start, before, chunk = time.perf_counter(), _disk_reads(), bytearray(1 << 20)
    if shuffled:
        column = data.schema.names[0]
        same("the records", sum(len(batch[column]) for batch in data.stream(batch_size=BATCH_SIZE)), len(data))
    else:
        for path in files:
            with path.open("rb", buffering=0) as file:
                while file.readinto(chunk):
                    pass
    seconds, size = time.perf_counter() - start, sum(path.stat().st_size for path in files)
    if _disk_reads() - before < 0.9 * size:
        raise RuntimeError(f"{folder} stays in the page cache. Choose a --data folder on a local disk.")
    return {"seconds": seconds, "size": size}


def _cold(bench: Bench, column: str, format: str) -> None:
    folder = bench.scratch / "data"
    write(folder, column, bench.scaled(2 * SIZE), format)
    runs = bench.race(
        {"ours": lambda out: call(read_cold, folder, True), "plain": lambda out: call(read_cold, folder, False)}
    )
    ours, plain = (runs[side].result["size"] / MB / runs[side].seconds for side in ("ours", "plain"))
    report(f"{column} from {format}, shuffled, against a sequential read", ours, plain, "MB/s")
    shutil.rmtree(folder)


def cold(bench: Bench) -> None:
    for column, format in ("tokens", "npz"), ("tokens", "mds"), ("image", "lmdb"):
        _cold(bench, column, format)


if __name__ == "__main__":
    main(__doc__, [streaming, cold])
