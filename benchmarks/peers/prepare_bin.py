"""A script in the manner of nanoGPT's: `datasets.map` with tiktoken, and then one memory-mapped train.bin.

prepare_bin.py CORPUS.jsonl OUT GPT2_TOKENIZER_JSON
"""

import json
import sys
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import tiktoken
from tiktoken_ext.openai_public import r50k_pat_str

PIECES = 64


def ranks_of(path: str) -> dict[bytes, int]:
    """tiktoken would download the same table."""
    printable = [byte for byte in range(256) if chr(byte).isprintable() and byte != 32]
    others = [byte for byte in range(256) if byte not in printable]
    byte_of = {chr(byte): byte for byte in printable} | {chr(256 + place): byte for place, byte in enumerate(others)}
    vocabulary = json.loads(Path(path).read_bytes())["model"]["vocab"]
    return {bytes(map(byte_of.__getitem__, token)): id for token, id in vocabulary.items() if id < 50256}


if __name__ == "__main__":
    corpus, out, model = sys.argv[1:]
    encoding = tiktoken.Encoding("gpt2", pat_str=r50k_pat_str, mergeable_ranks=ranks_of(model), special_tokens={})

    def encode(record: dict[str, Any]) -> dict[str, Any]:
        ids = [*encoding.encode_ordinary(record["text"]), 50256]
        return {"ids": ids, "length": len(ids)}

    rows = datasets.load_dataset("json", data_files=corpus, split="train", cache_dir=f"{out}/cache")
    rows = rows.map(encode, remove_columns=rows.column_names, num_proc=2)
    flat, start = np.memmap(f"{out}/train.bin", np.uint16, "w+", shape=(sum(rows["length"]),)), 0
    for number in range(PIECES):
        ids = np.concatenate(rows.shard(PIECES, number, contiguous=True).with_format("numpy")[:]["ids"])
        flat[start : start + len(ids)] = ids
        start += len(ids)
