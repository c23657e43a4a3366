"""What each token stands for, so that a text can be shown with its boundaries."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from shardsmith import tokenizers
from shardsmith.core.ragged import Ragged
from shardsmith.engine.vocabulary import unknown_id
from shardsmith.tokenizers import locate
from shardsmith.tokenizers.bytelevel.alphabet import ALPHABET


class Piece(NamedTuple):
    id: int
    text: str
    kind: Literal["text", "bytes", "special", "unknown"]
    """Bytes are a part of a character, spelt like <0xE6>. Special and unknown tokens go by their names."""


class Speller:
    """`facts` is the manifest's `tokenizer`."""

    def __init__(self, model: Path, facts: Mapping[str, Any]) -> None:
        beside = map(model.parent.joinpath, facts.get("side_files", locate.ROLE_FILES))
        files = tuple(filter(Path.is_file, beside))
        files += tuple(locate.model_config(model) if files else ())  # With the same files, a loaded model is reused.
        self._tokenizer = tokenizers.load(locate.ModelFiles(model, files), decodes_only=True)
        self._unknown = unknown_id(facts["unk_id"], facts["eos_id"], facts["added"])
        self._added = set(facts["added"].values())
        # Decoders drop the space that starts a text, so a token is decoded after another.
        self._before = self._tokenizer.encode(Ragged.from_strings(["a"])).values.tolist()
        self._prefix = self._tokenizer.decode(np.array(self._before, np.int64))
        self.piece = cache(self._piece)

    def pieces(self, ids: Iterable[int]) -> list[Piece]:
        return list(map(self.piece, ids))

    def decode(self, ids: list[int]) -> str:
        return self._tokenizer.decode(np.array(ids, np.int64))

    def _piece(self, id: int) -> Piece:
        name = self._tokenizer.token_name(id)
        if name is None or id == self._unknown:
            return Piece(id, name or f"<no token {id}>", "unknown")
        text = self._tokenizer.decode(np.array([*self._before, id])).removeprefix(self._prefix)
        if id in self._added or not text:
            return Piece(id, name, "special")
        if "\ufffd" not in text or "\ufffd" in name:
            return Piece(id, text, "text")
        if name.startswith("<0x") or not set(name) <= set(ALPHABET):
            return Piece(id, name, "bytes")
        text = bytes(map(ALPHABET.index, name)).decode(errors="surrogateescape")
        return Piece(id, text.translate(_STRAY_BYTES), "bytes")


def joined(pieces: Iterable[Piece]) -> str | None:
    """The text of pieces of bytes, if they make whole characters."""
    spelt = "".join(piece.text for piece in pieces).encode()
    try:
        return re.sub(rb"<0x([0-9A-F]{2})>", lambda byte: bytes([int(byte[1], 16)]), spelt).decode()
    except UnicodeDecodeError:
        return None


_STRAY_BYTES = {0xDC00 + byte: f"<0x{byte:02X}>" for byte in range(0x80, 0x100)}
