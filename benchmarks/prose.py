"""The whole job: `shardsmith run -j 2` from 1.5 GB of English to npz. The text is synthetic: see corpora.py.

gpt2, llama3, llama4
         from JSON Lines, against gigatoken's `encode_files` and NumPy's `tofile`. Both sides are timed from the start
         of the process, and load the same tokenizer.json. Llama's are made from the rank files that Meta ships in
         `llama-models`, since gigatoken 0.10 cannot load Llama 3's as it is. gigatoken writes 32-bit ids without EOS or
         checksums. We write GPT-2's ids in 16 bits.
rank-file
         the same as llama3, except that we load the rank file itself.
inputs   with GPT-2, from one Parquet file and from eight .zst files. Each may take 1.25 times our own time on plain
         JSON Lines, plus two passes of its decompressor on the same two cores. For Parquet, a pass is pyarrow's
         reading of the row groups. One more run, which is not timed, is watched for plain copies of the .zst files.

The ids of every document are compared.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

import corpora
from harness import HERE, MB, PEERS, Bench, call, main, report, run, same, workflow

ARCHIVES = 8
ALLOWANCE = 1.25
ROW_GROUP_BYTES = 16 * MB
END_OF_TEXT, LLAMA3_EOS, LLAMA4_EOS = "<|end_of_text|>", 128001, 200001


def _corpus(bench: Bench) -> Path:
    """Below the full scale, the start of the text."""
    whole, head = corpora.prose(bench.data, large=True), bench.scratch / "prose.jsonl"
    if bench.scale == 1:
        return whole
    with whole.open("rb") as file:
        head.write_bytes(file.read(bench.scaled(whole.stat().st_size)) + file.readline())
    return head


def _config(bench: Bench, input: Path, tokenizer: Any) -> dict[str, Any]:
    """The shard size is the default, unless the text is scaled down. Then it is cut into as many parts."""
    scaled = {"shard_size": bench.scaled(128 * MB)} if bench.scale < 1 else {}
    return {"input": input, "tokenizer": tokenizer, **scaled}


def _llama(name: str) -> Path:
    folder = Path(os.environ.get("SHARDSMITH_MAKERS") or HERE.parent / ".venv-makers").absolute()
    environment = os.environ | {"PYTHON": sys.executable}
    subprocess.run([HERE.parent / ".ci/install-makers", folder], env=environment, check=True)
    return folder / "llama_models" / name / "tokenizer.model"


def _converted(rank_file: Path, pattern: str, folder: Path) -> Path:
    """A tokenizer.json with a merge for each way to join two tokens into a third, as on the hub."""
    from shardsmith.tokenizers.bytelevel.alphabet import spell
    from shardsmith.tokenizers.rank_settings import Settings
    from shardsmith.tokenizers.ranks import read_ranks

    settings = Settings.checked(pattern)
    vocab = {spell(token): rank for token, rank in read_ranks(rank_file, settings).ranks.items()}
    cuts = ((token[:place], token[place:]) for token in vocab for place in range(1, len(token)))
    merges = [(left, right) for left, right in cuts if left in vocab and right in vocab]
    merges.sort(key=lambda pair: (vocab["".join(pair)], vocab[pair[0]], vocab[pair[1]]))
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False) | {"special": True}
    added = enumerate(["<|begin_of_text|>", END_OF_TEXT], len(vocab))
    split = {"type": "Split", "pattern": {"Regex": settings.pattern}, "behavior": "Isolated", "invert": False}
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": False}
    content = {
        "version": "1.0",
        "added_tokens": [{"id": id, "content": token, **flags} for id, token in added],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, byte_level]},
        "decoder": byte_level,
        "model": {"type": "BPE", "ignore_merges": True, "vocab": vocab, "merges": merges},
    }
    (folder / "tokenizer.json").write_text(json.dumps(content, ensure_ascii=False), "utf-8")
    (folder / "tokenizer_config.json").write_text(json.dumps({"eos_token": END_OF_TEXT}))
    return folder / "tokenizer.json"


def _shards(out: Path) -> Iterator[NDArray[Any]]:
    for path in sorted((out / "results/train/npz").iterdir()):
        with np.load(path) as arrays:
            yield arrays["tokens"]


def _same_as_gigatoken(eos: int, outs: dict[str, Path]) -> None:
    ids = np.memmap(outs["peer"] / "ids.bin", np.uint32, "r")
    offsets = np.fromfile(outs["peer"] / "offsets.bin", np.int64)
    done = 0
    for tokens in _shards(outs["ours"]):
        bounds = offsets[done : done + np.count_nonzero(tokens == eos) + 1]
        theirs = np.insert(ids[bounds[0] : bounds[-1]], bounds[1:] - bounds[0], eos)
        same(f"the ids of the shard that starts with document {done:,}", np.array_equal(tokens, theirs), True)
        done += len(bounds) - 1
    same("the number of documents", done, len(offsets) - 1)


def _against_gigatoken(bench: Bench, name: str, tokenizer: Any, eos: int, peers_model: Path) -> None:
    corpus = _corpus(bench)
    runs = bench.race(
        {
            "ours": partial(workflow, _config(bench, corpus, tokenizer)),
            "peer": lambda out: run([sys.executable, PEERS / "gigatoken_files.py", corpus, out, peers_model]),
        },
        partial(_same_as_gigatoken, eos),
    )
    ours, peer = runs["ours"], runs["peer"]
    what = f"{corpus.stat().st_size / MB:,.0f} MB of synthetic English to npz with {name}, against gigatoken"
    report(what, ours.seconds, peer.seconds, "s", at_least=1, smaller_is_better=True)
    report(f"peak memory of any process (gigatoken: {peer.peak:,.0f} MB)", ours.peak, None, "MB", at_most=600)


def gpt2(bench: Bench) -> None:
    model = corpora.gpt2()
    _against_gigatoken(bench, "GPT-2", model, 50256, model)


def llama3(bench: Bench) -> None:
    model = _converted(_llama("llama3"), "llama3", bench.scratch)
    _against_gigatoken(bench, "Llama 3's tokenizer.json", model, LLAMA3_EOS, model)


def llama4(bench: Bench) -> None:
    model = _converted(_llama("llama4"), "o200k", bench.scratch)
    _against_gigatoken(bench, "Llama 4's tokenizer.json", model, LLAMA4_EOS, model)


def rank_file(bench: Bench) -> None:
    ranks = _llama("llama3")
    tokenizer = {"tiktoken": ranks, "pattern": "llama3", "special_tokens": {END_OF_TEXT: LLAMA3_EOS}}
    _against_gigatoken(bench, "Llama 3's rank file", tokenizer, LLAMA3_EOS, _converted(ranks, "llama3", bench.scratch))


def _write_parquet(corpus: Path, path: Path, row_group_bytes: int) -> None:
    from pyarrow.json import ReadOptions, open_json
    from pyarrow.parquet import ParquetWriter

    batches = open_json(corpus, ReadOptions(block_size=max(row_group_bytes, 1 << 16)))
    with ParquetWriter(path, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _write_archives(corpus: Path, folder: Path) -> None:
    import zstandard

    folder.mkdir()
    share, compressor = corpus.stat().st_size // ARCHIVES, zstandard.ZstdCompressor(threads=2)
    with corpus.open("rb") as file:
        for number in range(ARCHIVES):
            # A stream does not record its size, as is usual for the corpora that are published.
            with zstandard.open(folder / f"{number}.jsonl.zst", "wb", compressor) as archive:
                archive.write(file.read(share + 1) + file.readline())


def _zstd_pass(folder: Path) -> dict[str, float]:
    import zstandard

    def unpack(path: Path) -> None:
        with zstandard.open(path) as file:
            while file.read(1 << 20):
                pass

    start = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(unpack, folder.iterdir()))
    return {"seconds": time.perf_counter() - start}


def _parquet_pass(path: Path) -> dict[str, float]:
    from pyarrow.parquet import ParquetFile

    start = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        groups = range(ParquetFile(path).num_row_groups)
        list(pool.map(lambda group: len(ParquetFile(path).read_row_group(group, use_threads=False)), groups))
    return {"seconds": time.perf_counter() - start}


def _plain_bytes(folder: Path) -> int:
    """The size of the files below the folder that start as the corpus's lines do."""
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError), open(os.path.join(parent, name), "rb") as file:  # It may have just been removed.
                size += os.fstat(file.fileno()).st_size if file.read(10) == b'{"text": "' else 0
    return size


def _most_plain_bytes(config: dict[str, Any], folder: Path) -> int:
    """Watch a run's output, cache and temporary files, since it may remove a copy before it ends."""
    from unittest.mock import patch

    folder.mkdir()
    most = 0
    with patch.dict(os.environ, TMPDIR=str(folder)), ThreadPoolExecutor(1) as pool:
        running = pool.submit(workflow, config, folder)
        while wait([running], 0.05).not_done:
            most = max(most, _plain_bytes(folder))
        running.result()
    return max(most, _plain_bytes(folder))


def _digest(out: Path) -> str:
    digest = xxhash.xxh128()
    for tokens in _shards(out):
        digest.update(tokens.data)
    return digest.hexdigest()


def _same_as_plain(outs: dict[str, Path]) -> None:
    expected = _digest(outs["plain"])
    for name in "parquet", "zstd":
        same(f"the ids from {name} and from plain JSON Lines", _digest(outs[name]), expected)


def inputs(bench: Bench) -> None:
    corpus, table, archives = _corpus(bench), bench.scratch / "prose.parquet", bench.scratch / "archives"
    _write_parquet(corpus, table, bench.scaled(ROW_GROUP_BYTES))
    _write_archives(corpus, archives)
    model, paths = corpora.gpt2(), {"plain": corpus, "parquet": table, "zstd": archives}
    configs = {name: _config(bench, path, model) for name, path in paths.items()}
    runs = bench.race(
        {
            **{name: partial(workflow, config) for name, config in configs.items()},
            "parquet pass": lambda _: call(_parquet_pass, table),
            "zstd pass": lambda _: call(_zstd_pass, archives),
        },
        _same_as_plain,
    )
    plain = runs["plain"].seconds
    for name, label in ("parquet", "Parquet"), ("zstd", "eight .zst files"):
        one_pass = runs[f"{name} pass"].seconds
        what = f"from {label}, against {ALLOWANCE}× JSON Lines ({plain:.1f} s) plus two passes of {one_pass:.1f} s"
        report(what, runs[name].seconds, ALLOWANCE * plain + 2 * one_pass, "s", at_most=1)
        report(f"from {label}, peak memory of any process", runs[name].peak, None, "MB", at_most=600)
    copied = _most_plain_bytes(configs["zstd"], bench.scratch / "watched")
    report("plain copies of the .zst files on disk, at their largest", copied / MB, None, "MB", at_most=0)


if __name__ == "__main__":
    main(__doc__, [gpt2, llama3, llama4, rank_file, inputs])
