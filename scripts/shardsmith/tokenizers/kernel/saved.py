"""A SentencePiece model's tables in a file, from which the encoder starts without protobuf or the library."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from shardsmith.tokenizers.compiled import save_tables

if TYPE_CHECKING:
    from shardsmith.tokenizers.kernel.model import Model

KIND = "SentencePiece"
SETTINGS = "is_unigram", "squeeze_spaces", "space_before", "space_after", "vocab_size", "unknown_id", "byte_ids"


def save(model: "Model | SavedModel", path: Path) -> None:
    arrays: dict[str, NDArray[Any]] = {
        "rules": model.rules,
        "replacements": np.frombuffer(model.replacements, np.uint8),
    }
    arrays |= {"scores": model.scores} if model.is_unigram else {"ranks": model.ranks}
    for name in ["verbatim", "frozen", "pieces"] + ([] if model.is_unigram else ["mergeable"]):
        ids: dict[bytes, int] = getattr(model, name)
        arrays[name] = np.frombuffer(b"\0".join([*ids, b""]), np.uint8)  # no piece holds a NUL
        arrays[f"{name}_ids"] = np.fromiter(ids.values(), np.uint32)
    save_tables(path, KIND, {name: getattr(model, name) for name in SETTINGS}, arrays)


class SavedModel:
    """Has the attributes of `model.Model` that the encoder reads. Raises ValueError if they do not fit together."""

    is_unigram: bool
    vocab_size: int
    unknown_id: int
    byte_ids: list[int]

    def __init__(self, settings: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
        vars(self).update({name: settings[name] for name in SETTINGS})
        self.rules, self.replacements = arrays["rules"], arrays["replacements"].tobytes()
        self.verbatim, self.frozen, self.pieces = (_pieces(arrays, name) for name in ("verbatim", "frozen", "pieces"))
        ids = [self.unknown_id, *self.byte_ids, *self.frozen.values(), int(arrays["pieces_ids"].max())]
        if self.is_unigram:
            self.scores = arrays["scores"]
            fits = len(self.scores) == self.vocab_size + 1
        else:
            self.ranks, self.mergeable = arrays["ranks"], _pieces(arrays, "mergeable")
            inner = np.flatnonzero(arrays["mergeable_ids"] >= self.vocab_size)  # characters, which have no rank
            texts = list(self.mergeable)
            fits = len(self.ranks) == self.vocab_size and all(len(texts[row].decode()) == 1 for row in inner)
        if not fits or not 0 <= min(ids) <= max(ids) < self.vocab_size:
            raise ValueError("its ids do not fit its vocabulary")


def _pieces(arrays: dict[str, NDArray[Any]], name: str) -> dict[bytes, int]:
    return dict(zip(arrays[name].tobytes().split(b"\0")[:-1], arrays[f"{name}_ids"].tolist(), strict=True))
