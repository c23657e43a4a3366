"""The names of the output formats. Each is a module of `formats`, and a folder within each split of a data set."""

from typing import Literal, get_args

FormatName = Literal["npz", "lmdb", "mds", "litdata", "megatron", "parquet"]
NAMES: tuple[str, ...] = get_args(FormatName)
