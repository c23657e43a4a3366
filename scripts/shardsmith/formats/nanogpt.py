"""nanoGPT's train.bin and val.bin: all ids of a split, as bare uint16."""

import numpy as np

from shardsmith.core import types
from shardsmith.formats import flat, npy
from shardsmith.formats.base import Format

_STORED = np.dtype("<u2")


def _files(split: str) -> list[str]:
    """nanoGPT wants both splits in one folder."""
    return [f"nanogpt/{'val' if split == 'validation' else split}.bin", f"{split}/nanogpt-offsets.npy"]


FORMAT = Format(
    files=[],
    check=lambda schema, options: types.require_lone_token_column("nanogpt", schema, "choose another format"),
    writer=lambda schema, options, folder: flat.Writer("nanogpt", _STORED, folder),
    reader=lambda paths, schema, options: flat.Reader(paths[0], npy.read_offsets(paths[1]), schema, _STORED),
    fixed_files=_files,
)
