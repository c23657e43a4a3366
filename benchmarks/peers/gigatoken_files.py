"""gigatoken's `encode_files` on JSON Lines, a file at a time, with the ids and their offsets written by NumPy.

    gigatoken_files.py TOKENIZER_JSON OUT JSONL...

One tokenizer serves all files, so its cache stays warm. Ids take 16 bits where they fit, and each file is synced while
the next is encoded.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from gigatoken import JsonlFileSource, Tokenizer

BLOCK = 1 << 19
"""The ids that are narrowed at a time, which stay in the processor's cache until they are written."""


def encode(tokenizer: Tokenizer, corpus: Path, target: Path) -> Path:
    rows = tokenizer.encode_files(JsonlFileSource([corpus])).layout
    ids, kind = np.asarray(rows.content.data), np.uint16 if tokenizer.vocab_size <= 1 << 16 else np.uint32
    with target.open("wb") as file:
        for start in range(0, len(ids), BLOCK):
            file.write(ids[start : start + BLOCK].astype(kind, copy=False).data)
    np.asarray(rows.offsets.data, np.int64).tofile(target.with_suffix(".offsets"))
    return target


def sync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


if __name__ == "__main__":
    model, out, *files = map(Path, sys.argv[1:])
    loaded = Tokenizer.from_json(model.read_bytes())
    with ThreadPoolExecutor(1) as pool:
        list(pool.map(sync, (encode(loaded, path, out / f"{number}.ids") for number, path in enumerate(files))))
