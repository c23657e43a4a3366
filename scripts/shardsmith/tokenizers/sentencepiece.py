"""A SentencePiece model in its own library."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from shardsmith.core.errors import InputError
from shardsmith.core.ragged import Ragged, id_type
from shardsmith.tokenizers.base import Encoder


class SentencePiece:
    library = "sentencepiece"

    def __init__(self, path: Path, serialized: bytes | None = None) -> None:
        """`serialized` stands in for the file's content."""
        self.serialized = serialized or path.read_bytes()
        self._model = SentencePieceProcessor()
        try:
            self._model.LoadFromSerializedProto(self.serialized)
        except (RuntimeError, OSError, ValueError):
            raise InputError(
                str(path),
                "is neither a SentencePiece model nor a tokenizer.json, or is damaged",
                "Copy or download it again, or set `tokenizer` to another",
            ) from None
        self.vocab_size: int = self._model.get_piece_size()

    def own_ids(self) -> dict[str, int | None]:
        model = self._model
        ids = {"bos": model.bos_id(), "eos": model.eos_id(), "pad": model.pad_id(), "unk": model.unk_id()}
        return {name: id if id >= 0 else None for name, id in ids.items()}

    def prefix_ids(self) -> list[int]:
        """The file does not say."""
        return []

    def unparsed_tokens(self) -> dict[str, bool]:
        ids = self._model.bos_id(), self._model.eos_id()
        return {name: False for id in ids if (name := self.token_name(id)) and self._model.is_control(id)}

    def token_id(self, token: str) -> int | None:
        id: int = self._model.piece_to_id(token)
        return id if self.token_name(id) == token else None

    def token_name(self, id: int) -> str | None:
        try:
            return str(self._model.id_to_piece(id)) if 0 <= id < self.vocab_size else None
        except UnicodeDecodeError as error:  # the library loads a model whose pieces are not UTF-8
            return error.object.decode(errors="replace")

    def encode(self, texts: Ragged) -> Ragged:
        encode = getattr(self._model, "encode_as_numpy", self._model.encode)  # The former came with version 0.2.2.
        rows = encode(texts.to_strings(), num_threads=1) if len(texts) else []
        return Ragged.from_rows(rows, id_type(self.vocab_size))

    def decode(self, ids: NDArray[Any], keep_special_tokens: bool = False) -> str:
        texts, start = [], 0
        if keep_special_tokens:  # The library leaves out control symbols.
            controls = [id for id in np.unique(ids).tolist() if self._model.is_control(id)]
            for place in np.flatnonzero(np.isin(ids, controls)).tolist():
                texts += [self._decode(ids[start:place]), self.token_name(int(ids[place])) or ""]
                start = place + 1
        return "".join(texts) + self._decode(ids[start:])

    def _decode(self, ids: NDArray[Any]) -> str:
        text: bytes = self._model.decode(ids.tolist(), out_type=bytes) if len(ids) else b""
        return text.decode(errors="replace")

    def kernel(self, cache_bits: int = 20, tables: Path | None = None) -> Encoder:
        from shardsmith.tokenizers.compiled import built_once
        from shardsmith.tokenizers.kernel import Kernel

        return built_once(
            tables, lambda: Kernel(self.serialized, cache_bits), lambda path: Kernel.load(path, cache_bits)
        )
