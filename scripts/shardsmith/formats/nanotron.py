"""nanotron's tokenized bytes, as datatrove writes them: bare ids, the end of each document, and a few lines of text."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from shardsmith.core import types
from shardsmith.formats import flat
from shardsmith.formats.base import Draft, Format, Options
from shardsmith.formats.disk import write_draft
from shardsmith.formats.mapped import MappedFile


class Writer(flat.Writer):
    def __init__(self, schema: pa.Schema, options: Options, folder: Path) -> None:
        super().__init__("nanotron", flat.stored_dtype(schema), folder)

    def companions(self) -> list[Draft]:
        # A first line of the form "tokenizer|size" would bind nanotron to that very path, wherever the data is moved.
        metadata = f"{self.stored.name}\n{self.tokens}\n".encode()
        return [write_draft(self.folder / "metadata", [metadata]), write_draft(self.folder / "index", self.ends())]


def _reader(paths: list[Path], schema: pa.Schema, options: Options) -> flat.Reader:
    offsets = np.concatenate([[0], MappedFile(paths[2]).array.view("<i8")])
    return flat.Reader(paths[0], offsets, schema, flat.stored_dtype(schema))


FORMAT = Format(
    files=["nanotron/{}.ds", "nanotron/{}.ds.metadata", "nanotron/{}.ds.index"],
    check=lambda schema, options: types.require_lone_token_column("nanotron", schema, "choose another format"),
    writer=Writer,
    reader=_reader,
)
