"""The names of the output formats. Each is a module of `formats`, and names a folder of a data set."""

from typing import Literal, get_args

FormatName = Literal[
    "npz",
    "lmdb",
    "mds",
    "litdata",
    "megatron",
    "parquet",
    "nanogpt",
    "llmc",
    "webdataset",
    "arrow",
    "olmo",
    "nanotron",
    "nanochat",
    "jsonl",
]
NAMES: tuple[str, ...] = get_args(FormatName)
