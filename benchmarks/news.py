"""Whole runs of `shardsmith run -j 2` on news articles. corpora.py says how the large files are made from them.

gpt2, llama3, llama4
          the four large files to npz, against gigatoken, a file at a time. Both sides load the same tokenizer.json.
articles  the real articles as they are, with GPT-2, against gigatoken.
ten       ten articles, against a Snakemake workflow of one trivial rule, and against gigatoken.
curated   the first large file with `fineweb`, near dedup, `validation`, rows and `shuffle`, against release 0.2, which
          is built from this repository's history on first use; and the size of the cache that the run leaves.

The ids of every document, or all rows in their order, are compared. gigatoken adds no EOS, takes no checksum and makes
no report. The cache is all of .shardsmith/, and its bound is the kept documents' UTF-8 plus two bytes for each id.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

import corpora
from harness import HERE, MB, PEERS, Bench, Run, main, report, run, same, workflow

RELEASE, RELEASE_VERSION = "d61e46a", "0.2.0"
GPT2_EOS, LLAMA3_EOS, LLAMA4_EOS = 50256, 128001, 200001
CURATED = {"filters": ["fineweb"], "dedup": "near", "validation": 0.01, "sequence_length": 2048, "shuffle": True}
ONE_RULE = 'rule one:\n    output: "done"\n    shell: "touch {output}"\n'
BLOCK = 1 << 20
"""The ids that are looked up at a time."""


def _config(bench: Bench, files: list[Path], model: Path) -> dict[str, Any]:
    """The shard size is the default, unless the text is scaled down. Then it is cut into about as many parts."""
    scaled = {"shard_size": max(MB, bench.scaled(128 * MB))} if bench.scale < 1 else {}
    return {"input": files, "tokenizer": model, **scaled}


def _size(files: list[Path]) -> str:
    return f"{sum(path.stat().st_size for path in files) / MB:,.0f} MB"


def _shards(out: Path, split: str = "train") -> Iterator[NDArray[Any]]:
    for path in sorted((out / "results" / split).glob("npz/*.npz")):
        with np.load(path) as arrays:
            yield arrays["tokens"].ravel()


def _gigatoken(files: list[Path], model: Path, out: Path) -> Run:
    return run([sys.executable, PEERS / "gigatoken_files.py", model, out, *files])


def _same_as_gigatoken(eos: int, outs: dict[str, Path]) -> None:
    """gigatoken gives each document's offset where we give it an EOS, so ids and lengths are compared apart."""
    our_ids, their_ids, our_lengths, their_lengths = xxhash.xxh128(), xxhash.xxh128(), [], []
    for tokens in _shards(outs["ours"]):
        is_eos = tokens == eos
        our_ids.update(tokens[~is_eos].data)
        our_lengths.append(np.diff(np.flatnonzero(is_eos), prepend=-1) - 1)
    for path in sorted(outs["gigatoken"].glob("*.ids")):
        with path.open("rb") as file:
            while block := file.read(4 * MB):
                their_ids.update(block)
        their_lengths.append(np.diff(np.fromfile(path.with_suffix(".offsets"), np.int64)))
    same("the documents' lengths", np.array_equal(np.concatenate(our_lengths), np.concatenate(their_lengths)), True)
    same("the ids", our_ids.hexdigest(), their_ids.hexdigest())


def _against_gigatoken(bench: Bench, files: list[Path], name: str, model: Path, eos: int, at_least: float) -> None:
    rivals = {"ours": partial(workflow, _config(bench, files, model)), "gigatoken": partial(_gigatoken, files, model)}
    ours, peer = bench.race(rivals, partial(_same_as_gigatoken, eos), files).values()
    report(f"{_size(files)} to npz with {name}, against gigatoken", ours.seconds, peer.seconds, "s", at_least)
    report("peak memory of any process", ours.peak, peer.peak, "MB", at_most=600)


def gpt2(bench: Bench) -> None:
    _against_gigatoken(bench, bench.large_news(), "GPT-2", corpora.gpt2(), GPT2_EOS, 1.25)


def llama3(bench: Bench) -> None:
    _against_gigatoken(bench, bench.large_news(), "Llama 3", corpora.llama(bench.data, "llama3"), LLAMA3_EOS, 1.25)


def llama4(bench: Bench) -> None:
    _against_gigatoken(bench, bench.large_news(), "Llama 4", corpora.llama(bench.data, "llama4"), LLAMA4_EOS, 1.25)


def articles(bench: Bench) -> None:
    _against_gigatoken(bench, [bench.news()], "GPT-2", corpora.gpt2(), GPT2_EOS, 0.8)


def ten(bench: Bench) -> None:
    head, snakefile, model = bench.scratch / "ten.jsonl", bench.scratch / "Snakefile", corpora.gpt2()
    with corpora.news(bench.data).open("rb") as lines:
        head.write_bytes(b"".join(islice(lines, 10)))
    snakefile.write_text(ONE_RULE)
    snakemake = Path(sys.executable).with_name("snakemake")
    ours, one_rule, gigatoken = bench.race(
        {
            "ours": partial(workflow, {"input": head, "tokenizer": model}),
            "one rule": lambda out: run([snakemake, "--snakefile", snakefile, "--cores", 2], cwd=out),
            "gigatoken": partial(_gigatoken, [head], model),
        },
        partial(_same_as_gigatoken, GPT2_EOS),
        [head],
    ).values()
    what = "ten documents to npz with GPT-2, against"
    report(f"{what} a Snakemake workflow of one trivial rule", ours.seconds, one_rule.seconds, "s", at_least=1 / 1.5)
    report(f"{what} gigatoken", ours.seconds, gigatoken.seconds, "s")


def release(data: Path) -> Path:
    """Return a folder in which the release is installed. It shares our libraries, so that only our own code differs."""
    if not (folder := data / f"release-{RELEASE}").exists():
        print(f"Building {folder}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=data) as scratch:
            source, built = Path(scratch, "source.tar"), Path(scratch, "built")
            if subprocess.call(["git", "-C", HERE.parent, "archive", "--prefix=source/", "-o", source, RELEASE]):
                sys.exit(f"This case needs commit {RELEASE}. Run it in a clone that has the whole history.")
            subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", built, source], check=True)
            if not any(built.rglob("*.so")):
                sys.exit("The release was built without its compiled modules. Install a C compiler, and try again.")
            built.rename(folder)
    return folder


def _manifest(out: Path) -> dict[str, Any]:
    return dict(json.loads((out / "results/manifest.json").read_bytes()))


def _rows_digest(out: Path, split: str) -> str:
    digest = xxhash.xxh128()
    for tokens in _shards(out, split):
        digest.update(tokens.data)
    return digest.hexdigest()


def _cache_bytes(out: Path) -> int:
    """Count all that the run leaves in its own folder, and a file with several names once."""
    found = (path.stat() for path in (out / "results/.shardsmith").rglob("*") if path.is_file())
    return sum({status.st_ino: status.st_size for status in found}.values())


def _kept_bytes(out: Path, model: Path) -> int:
    """Add up the kept text and its ids. GPT-2 spells each byte as one character, so the ids tell the text's size."""
    vocabulary = json.loads(model.read_bytes())["model"]["vocab"]
    sizes = np.zeros(GPT2_EOS + 1, np.uint8)
    sizes[list(vocabulary.values())] = list(map(len, vocabulary))
    sizes[GPT2_EOS] = total = 0  # It also pads the rows.
    for split, counts in _manifest(out)["splits"].items():
        total += 2 * counts["tokens"]
        for tokens in _shards(out, split):
            total += sum(int(sizes.take(tokens[start : start + BLOCK]).sum()) for start in range(0, len(tokens), BLOCK))
    return total


def curated(bench: Bench) -> None:
    files, model, sizes = bench.large_news(1), corpora.gpt2(), dict[str, float]()
    config, earlier = _config(bench, files, model) | CURATED, {"PYTHONPATH": str(release(bench.data))}

    def check(outs: dict[str, Path]) -> None:
        same("the release's version", RELEASE_VERSION, _manifest(outs["release"])["versions"]["shardsmith"])
        for split in "train", "validation":
            same(f"the rows of {split}", _rows_digest(outs["ours"], split), _rows_digest(outs["release"], split))
        sizes.update({name: _cache_bytes(out) / MB for name, out in outs.items()})
        sizes["kept"] = _kept_bytes(outs["ours"], model) / MB

    rivals = {"ours": partial(workflow, config), "release": partial(workflow, config, env=earlier)}
    ours, peer = bench.race(rivals, check, files).values()
    what = f"{_size(files)} with fineweb, near dedup, validation, rows and shuffle, against release {RELEASE_VERSION}"
    report(what, ours.seconds, peer.seconds, "s", at_least=2.5)
    report("its cache, against the kept text plus its ids", sizes["ours"], sizes["kept"], "MB", at_least=1)
    report("its cache, against the release's", sizes["ours"], sizes["release"], "MB")
    report("peak memory of any process", ours.peak, peer.peak, "MB")


if __name__ == "__main__":
    main(__doc__, [gpt2, llama3, llama4, articles, ten, curated])
