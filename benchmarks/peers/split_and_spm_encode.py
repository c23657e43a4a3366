"""The usual script that Shardsmith replaces: split, spm_encode in parallel, pack to .npz.

    split_and_spm_encode.py CORPUS.txt MODEL OUT JOBS

NumPy parses the id text, and the arrays are stored uncompressed. Needs Debian's package `sentencepiece`.
"""

import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

BYTES_PER_ARRAY = 1 << 24


def encode_and_pack(piece: Path, model: str, out: Path) -> None:
    ids = piece.with_suffix(".ids")
    subprocess.run(["spm_encode", f"--model={model}", "--output_format=id", f"--output={ids}", piece], check=True)
    chunks = []
    with ids.open() as lines:
        while batch := lines.readlines(BYTES_PER_ARRAY):
            chunks.append(np.fromstring("".join(batch), dtype=np.uint32, sep=" "))
    np.savez(out / f"{piece.name}.npz", *chunks)


def main(corpus: str, model: str, out: Path, jobs: int) -> None:
    with tempfile.TemporaryDirectory(dir=out) as scratch, ProcessPoolExecutor(jobs) as pool:
        subprocess.run(["split", "-n", f"l/{jobs}", corpus, f"{scratch}/piece"], check=True)
        list(pool.map(partial(encode_and_pack, model=model, out=out), sorted(Path(scratch).iterdir())))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), int(sys.argv[4]))
