"""A small run, and ways to damage what it makes."""

import os

import runs

CONFIG = {"input": "data", "formats": ["npz", "mds"], "shard_size": "60KB"}


def prepare(folder, **config):
    """Two parts, whose shards are of some 20 KB."""
    for seed, name in enumerate("ab"):
        runs.write(folder / f"data/{name}.jsonl", runs.jsonl(runs.texts(300, seed)))
        os.utime(folder / f"data/{name}.jsonl", (10**9, 10**9))  # the data set records it
    runs.train(folder / "sp.model", model_type="bpe", vocab_size=250)
    runs.configure(folder, {**CONFIG, "tokenizer": "sp.model", **config})


def verify(folder, *arguments, ok=True):
    return runs.command(folder, [str(runs.BIN / "shardsmith"), "verify", *map(str, arguments)], ok)


def flipped(content, place=None):
    changed = bytearray(content)
    changed[len(content) // 2 if place is None else place] ^= 1
    return bytes(changed)


def flip(path, place=None):
    """As a failing disk does it: the size and the time stay."""
    status = path.stat()
    path.write_bytes(flipped(path.read_bytes(), place))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in runs.data_files(folder)}


def objects(s3, url):
    """All but Shardsmith's notes and the report, which tells of times."""
    found = s3.objects(url)
    return {path: found[path] for path in found if path != "report.html" and not path.startswith(".shardsmith/")}
