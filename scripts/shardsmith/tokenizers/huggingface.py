"""A tokenizer.json, encoded by the `tokenizers` library."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shardsmith.errors import InputError
from shardsmith.tokenizers import library
from shardsmith.tokenizers.base import Encoder
from shardsmith.tokenizers.locate import SIDE_FILES
from shardsmith.tokenizers.ragged import Ragged, id_type

USUAL_SPELLINGS = {"bos": (), "eos": ("<|endoftext|>", "</s>"), "pad": ("[PAD]", "<pad>"), "unk": ("[UNK]", "<unk>")}


class HuggingFace:
    """With `parse_special_tokens`, a special token's spelling in a text becomes that token."""

    library = "tokenizers"

    def __init__(self, path: Path, parse_special_tokens: bool = False) -> None:
        self._path, self._parse_special_tokens = path, parse_special_tokens
        content = _read(path)
        try:
            self._library = library.load(content, parse_special_tokens)
        except ValueError as error:
            problem = f"the tokenizers library cannot load it ({str(error).rstrip('.')})"
            raise InputError(str(path), problem, "Give a whole tokenizer.json, as a model's page offers it") from None
        self._names = [_read_object(file) for file in map(path.with_name, SIDE_FILES) if file.exists()]
        if '"role_to_token"' in content:
            self._names.append(json.loads(content).get("role_to_token") or {})
        self._added = self._library.added_tokens()
        ids = [*self._library.vocabulary().values(), *self._added]
        if not ids:
            raise InputError(str(path), "the vocabulary is empty", "Give a tokenizer that has been trained")
        self.vocab_size = max(ids) + 1

    def encode(self, texts: Ragged) -> Ragged:
        return Ragged.from_rows(self._encode(texts.to_strings()), id_type(self.vocab_size))

    def own_ids(self) -> dict[str, int | None]:
        return dict(self._own_ids)

    def token_id(self, token: str) -> int | None:
        return self._library.token_id(token)

    def token_name(self, id: int) -> str | None:
        return self._library.token_name(id) if 0 <= id < self.vocab_size else None

    def decode(self, ids: NDArray[Any]) -> str:
        return self._library.decode(ids[~np.isin(ids, self._framing)].tolist())

    def kernel(self, cache_bits: int = 20) -> Encoder:
        from shardsmith.tokenizers.bytelevel.kernel import Kernel
        from shardsmith.tokenizers.bytelevel.model import Model

        model = Model(self._library, self._added, self.vocab_size, self._parse_special_tokens)
        return Kernel(model, lambda text: self._encode([text])[0], cache_bits)

    def _encode(self, texts: list[str]) -> list[NDArray[Any]]:
        try:
            return self._library.encode(texts)
        except ValueError as error:
            problem = f"the tokenizers library cannot encode a document with it ({str(error).rstrip('.')})"
            raise InputError(str(self._path), problem, "Mend the tokenizer, or choose another") from None

    @cached_property
    def _own_ids(self) -> dict[str, int | None]:
        before, after = self._library.template()
        padding, unknown = self._library.pad_token, self._library.unknown_token
        stored: dict[str, list[int | None]] = {
            "bos": [*before[:1]],
            "eos": [*after[:1]],
            "pad": [self.token_id(padding)] if padding else [],
            "unk": [self.token_id(unknown)] if unknown else [],
        }
        special = {token.content: id for id, token in self._added.items() if token.special}
        own = {}
        for role, spellings in USUAL_SPELLINGS.items():
            named = [self._named_id(names.get(f"{role}_token")) for names in self._names]
            candidates = [*named, *stored[role], *map(special.get, spellings)]
            own[role] = next((id for id in candidates if id is not None and id < self.vocab_size), None)
        if own["bos"] is None and own["eos"] == special.get("<|endoftext|>"):
            own["bos"] = own["eos"]  # GPT-2 starts a text with it too
        return own

    def _named_id(self, name: object) -> int | None:
        content = name.get("content") if isinstance(name, dict) else name
        return self.token_id(content) if isinstance(content, str) else None

    @cached_property
    def _framing(self) -> list[int]:
        """The ids that stand for no text. Unless texts can spell them, that is any special token but the unknown."""
        own = self._own_ids
        special = [] if self._parse_special_tokens else [id for id, token in self._added.items() if token.special]
        framing = [own["bos"], own["eos"], own["pad"], *(id for id in special if id != own["unk"])]
        return [id for id in framing if id is not None]


def _read(path: Path) -> str:
    try:
        content = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(str(path), f"cannot be read ({error.strerror})", "Check its path and permissions") from None
    except UnicodeDecodeError:
        raise InputError(str(path), "is not JSON in UTF-8", "Download or save it again") from None
    if content.startswith("version https://git-lfs"):
        raise InputError(str(path), "is a Git LFS pointer, not the file itself", "Fetch it with `git lfs pull`")
    return content


def _read_object(path: Path) -> dict[str, Any]:
    try:
        fields = json.loads(_read(path))
    except ValueError as error:
        raise InputError(str(path), f"is not valid JSON ({error})", "Mend or remove it") from None
    if not isinstance(fields, dict):
        raise InputError(str(path), "is not a JSON object", "Mend or remove it")
    return fields
