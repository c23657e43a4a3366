"""The block writers against the writers that take one record at a time. Every side has the same two cores.

mds-writer    2 GB of rows, four columns of 2,048, from memory: Writer against Mosaic's MDSWriter
litdata       100 million strings of 100 bytes from Parquet, against litdata.optimize on 5 million (25 GB of disk)
images        2 GB of JPEG Parquet to one LMDB, against a pandas script
megatron      the corpus with the BPE model, against a process pool around the library and Megatron's builder
lmdb-pages    token rows from memory to one LMDB: Writer, which also hashes them, against py-lmdb's putmulti

Most cases need the peers: run `.ci/install-peers DIR`, and set SHARDSMITH_PEERS=DIR.
"""

import hashlib
import importlib
import json
import pickle
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import records
import shardsmith
from harness import MB, PEERS, Bench, Run, call, main, peers_python, report, run, same, spread, workflow

SIZE = 2000 * MB
SHARD_BYTES = 128 * MB
STRINGS_PER_FILE = 5_000_000


def write_from_memory(source: Path, out: Path, format: str, options: dict[str, Any]) -> dict[str, float]:
    """As for the peers, the clock starts after the imports. Arrow would import pandas on its first array."""
    importlib.import_module("pandas")
    arrays, writer_class = dict(np.load(source)), shardsmith.Writer
    start = time.perf_counter()
    with writer_class(out, format, shard_size=SHARD_BYTES, **options) as writer:
        writer.write(arrays)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "bytes": sum(path.stat().st_size for path in out.glob(f"train/{format}/*"))}


def _digest(chunks: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def _samples(path: Path) -> NDArray[np.uint8]:
    """The samples of an MDS shard or a litdata chunk, end to end. Both start with a count and offsets."""
    content = np.fromfile(path, np.uint8)
    count = int(content[:4].view("<u4")[0])
    offsets = content[4 : 4 * (count + 2)].view("<u4")
    return content[offsets[0] : offsets[-1]]


def _mds_digest(folder: Path) -> str:
    shards = json.loads((folder / "index.json").read_text())["shards"]
    return _digest(_samples(folder / shard["raw_data"]["basename"]) for shard in shards)


def mds_writer(bench: Bench) -> None:
    python, source = peers_python(), bench.scratch / "rows.npz"
    np.savez(source, allow_pickle=False, **records.bert_rows(bench.scaled(SIZE / records.ROW_BYTES)))
    runs = bench.race(
        {
            "ours": lambda out: call(write_from_memory, source, out, "mds", {}),
            "peer": lambda out: run([python, PEERS / "write_mds.py", source, out, SHARD_BYTES]),
        },
        lambda outs: same("the samples", _mds_digest(outs["ours"] / "train/mds"), _mds_digest(outs["peer"])),
    )
    ours, peer = (source.stat().st_size / MB / runs[side].seconds for side in ("ours", "peer"))
    report(
        f"rows from memory to MDS, against MDSWriter ({spread(runs['ours'], runs['peer'])})",
        ours,
        peer,
        "MB/s",
        at_least=5,
    )


def _chunks(folder: Path) -> list[dict[str, Any]]:
    return list(json.loads((folder / "index.json").read_text())["chunks"])


def _first_strings(folder: Path, count: int) -> str:
    """A digest of the first items that ignores their order, which litdata's workers do not keep."""
    items: list[NDArray[Any]] = []
    for chunk in _chunks(folder):
        if sum(map(len, items)) < count:
            items.append(_samples(folder / chunk["filename"]).view(f"S{4 + records.STRING_BYTES}"))
    return _digest([np.sort(np.concatenate(items)[:count])])


def litdata(bench: Bench) -> None:
    python, per_file = peers_python(), bench.scaled(STRINGS_PER_FILE)
    files = [bench.scratch / f"strings-{number:02d}.parquet" for number in range(20)]
    for seed, path in enumerate(files):
        records.write_strings(path, seed, per_file)
    counts = {"all": 20 * per_file, "tenth": 2 * per_file, "peer": per_file}
    config = {"tokenizer": "none", "formats": ["litdata"], "shard_size": "64MB"}

    def check(outs: dict[str, Path]) -> None:
        expected = _first_strings(outs["peer"], per_file)
        for side in "all", "tenth":
            folder = outs[side] / "results/train/litdata"
            same("the number of strings", sum(chunk["chunk_size"] for chunk in _chunks(folder)), counts[side])
            same("the first file's strings", _first_strings(folder, per_file), expected)

    def optimize(out: Path) -> Run:
        caches = {f"DATA_OPTIMIZER_{name}_FOLDER": str(out.with_name(name)) for name in ("CACHE", "DATA_CACHE")}
        return run([python, PEERS / "optimize_strings.py", files[0], out], env=caches)

    runs = bench.race(
        {
            "all": lambda out: workflow({**config, "input": files}, out),
            "tenth": lambda out: workflow({**config, "input": files[:2]}, out),
            "peer": optimize,
        },
        check,
    )
    each = {side: runs[side].seconds / count * 1e9 for side, count in counts.items()}
    what = f"{counts['all']:,} strings to litdata, against"
    rounds = spread(runs["all"], runs["peer"], counts["all"] / counts["peer"])
    report(f"{what} optimize on {per_file:,} ({rounds})", each["all"], each["peer"], "ns each")
    report(f"{what} a tenth of them", each["all"], each["tenth"], "ns each", at_least=0.9)
    report(f"{what} a tenth of them, peak memory", runs["all"].peak, runs["tenth"].peak, "MB", at_least=0.9)


def _lmdb_digest(folder: Path, plain: Callable[[bytes], bytes] = bytes) -> str:
    import lmdb

    def items() -> Iterator[bytes]:
        with lmdb.open(str(folder), readonly=True, lock=False) as database, database.begin() as reading:
            for key, value in reading.cursor():
                yield key
                yield value if key == b"num_samples" else plain(value)

    return _digest(items())


def _unpickled(value: bytes) -> bytes:
    record = pickle.loads(value)
    return repr({**record, "image": hashlib.sha256(record["image"]).digest()}).encode()


def images(bench: Bench) -> None:
    source = bench.scratch / "images"
    count = call(records.write_images, source, bench.scaled(SIZE), python=peers_python()).result
    config = {
        "input": source,
        "tokenizer": "none",
        "formats": ["lmdb"],
        "columns": {"image": "image.bytes", "label": "label"},
        "lmdb": {"value": "pickle", "merge": True},
    }

    def check(outs: dict[str, Path]) -> None:
        ours, theirs = outs["ours"] / "results/train/lmdb", outs["peer"]
        same("the records", _lmdb_digest(ours, _unpickled), _lmdb_digest(theirs, _unpickled))

    runs = bench.race(
        {
            "ours": lambda out: workflow(config, out),
            "peer": lambda out: run([sys.executable, PEERS / "iterrows_to_lmdb.py", source, out]),
        },
        check,
    )
    what = f"{count:,} JPEG images to LMDB, against iterrows"
    report(what, runs["ours"].seconds, runs["peer"].seconds, "s")
    report(f"{what}, peak memory", runs["ours"].peak, runs["peer"].peak, "MB", at_least=4)


def _megatron_digests(prefixes: list[Path]) -> tuple[str, str]:
    """Of the ids, and of the documents' lengths."""
    indexes = (Path(f"{prefix}.idx").read_bytes() for prefix in prefixes)
    lengths = (np.frombuffer(index, "<i4", int.from_bytes(index[18:26], "little"), 34) for index in indexes)
    return _digest(Path(f"{prefix}.bin").read_bytes() for prefix in prefixes), _digest(lengths)


def megatron(bench: Bench) -> None:
    import sentencepiece

    python, corpus, model = peers_python(), bench.corpus("jsonl"), bench.model("bpe")
    lent = bench.scratch / "lent"  # the peer uses the very library that we do
    lent.mkdir()
    (lent / "sentencepiece").symlink_to(Path(sentencepiece.__file__).parent)

    def check(outs: dict[str, Path]) -> None:
        results = outs["ours"] / "results"
        prefixes = [results / line for line in (results / "train/megatron-prefixes.txt").read_text().splitlines()]
        same("the documents", _megatron_digests(prefixes), _megatron_digests([outs["peer"] / "corpus"]))

    command = [python, PEERS / "pool_to_megatron.py", corpus, model]
    runs = bench.race(
        {
            "ours": lambda out: workflow({"input": corpus, "tokenizer": model, "formats": ["megatron"]}, out),
            "peer": lambda out: run([*command, out / "corpus"], env={"PYTHONPATH": str(lent)}),
        },
        check,
    )
    what = "the corpus to Megatron, against a pool and Megatron's builder"
    report(what, runs["ours"].seconds, runs["peer"].seconds, "s", at_least=5)


def _lmdb_pages(bench: Bench, length: int) -> None:
    source, count = bench.scratch / "rows.npz", bench.scaled(500 * MB / 2 / length)
    np.savez(source, tokens=np.random.default_rng(0).integers(0, 1 << 16, (count, length), np.uint16))

    modes = "streaming", "sorted", "writemap"

    def check(outs: dict[str, Path]) -> None:
        for mode in modes:
            same("the records", _lmdb_digest(outs["ours"] / "train/lmdb"), _lmdb_digest(outs[mode]))

    def putmulti(mode: str, out: Path) -> Run:
        return run([sys.executable, PEERS / "putmulti.py", source, out, mode])

    runs = bench.race(
        {
            "ours": lambda out: call(write_from_memory, source, out, "lmdb", {"merge": True}),
            **{mode: partial(putmulti, mode) for mode in modes},
        },
        check,
    )
    speeds = {side: count * length * 2 / MB / measured.seconds for side, measured in runs.items()}
    what = f"values of {2 * length:,} bytes to LMDB, against py-lmdb"
    same_job = f"{what} in record order, with a checksum ({spread(runs['ours'], runs['streaming'])})"
    report(same_job, speeds["ours"], speeds["streaming"], "MB/s")
    ours, theirs = (runs[side].result["bytes"] / MB for side in ("ours", "streaming"))
    report(f"{what} in record order, size of the file", ours, theirs, "MB")
    fastest = max(speeds["sorted"], speeds["writemap"])
    report(f"{what} on values sorted in memory, with no checksum", speeds["ours"], fastest, "MB/s")


def lmdb_pages(bench: Bench) -> None:
    for length in 128, 2048:
        _lmdb_pages(bench, length)


if __name__ == "__main__":
    main(__doc__, [mds_writer, litdata, images, megatron, lmdb_pages])
