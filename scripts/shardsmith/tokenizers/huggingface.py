"""A tokenizer.json, encoded by the `tokenizers` library."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shardsmith.core.errors import InputError
from shardsmith.core.ragged import Ragged, id_type
from shardsmith.tokenizers import classes, json_file, library
from shardsmith.tokenizers.base import BYTE_LEVEL_CACHE_BITS, Encoder
from shardsmith.tokenizers.bytelevel.model import Model
from shardsmith.tokenizers.bytelevel.parsing import without_merges
from shardsmith.tokenizers.locate import ModelFiles, with_side_files
from shardsmith.tokenizers.post_processor import PairItem
from shardsmith.tokenizers.side_files import SideFiles, content_of

USUAL_SPELLINGS = {"bos": (), "eos": ("<|endoftext|>", "</s>"), "pad": ("[PAD]", "<pad>"), "unk": ("[UNK]", "<unk>")}


class HuggingFace:
    """With `parse_special_tokens`, a special token's spelling in a text becomes that token."""

    library = "tokenizers"

    def __init__(
        self,
        path: Path,
        parse_special_tokens: bool = False,
        side_files: Iterable[Path] | None = None,
        decodes_only: bool = False,
    ) -> None:
        """By default, the side files are those beside it."""
        self._path, self._parse_special_tokens = path, parse_special_tokens
        model = with_side_files(path) if side_files is None else ModelFiles(path, tuple(side_files))
        content = json_file.text_of(model)
        if decodes_only:
            content = without_merges(content.encode()).decode()
        try:
            self._library = library.load(content, parse_special_tokens)
        except ValueError as error:
            problem = f"the tokenizers library cannot load it ({str(error).rstrip('.')})"
            raise InputError(str(path), problem, "Give a whole tokenizer.json, as a model's page offers it") from None
        self._described: Model | None = None
        self._side = SideFiles(model.side_files)
        roles = json.loads(content).get("role_to_token") if '"role_to_token"' in content else None
        self._roles = roles if isinstance(roles, dict) else {}
        self._added = self._library.added_tokens()
        self.vocab_size = self._library.vocab_size
        if not self.vocab_size:
            raise InputError(str(path), "the vocabulary is empty", "Give a tokenizer that has been trained")

    def encode(self, texts: Ragged) -> Ragged:
        return Ragged.from_rows(self._encode(texts.to_strings()), id_type(self.vocab_size))

    def own_ids(self) -> dict[str, int | None]:
        return dict(self._own_ids)

    def prefix_ids(self) -> list[int]:
        stored = [id for id in self._library.template()[0] if id < self.vocab_size]
        return classes.prefix_ids(self._side, stored, self._own_ids["bos"], self.token_id)

    def pair_template(self) -> list[PairItem]:
        """Return the post-processor's template for two texts, unless it has ids that the vocabulary lacks."""
        items = self._library.pair_template()
        return items if all((item.id or 0) < self.vocab_size for item in items) else []

    def unparsed_tokens(self) -> dict[str, bool]:
        special = (token.content for token in self._added.values() if token.special and token.content)
        return {} if self._parse_special_tokens else dict.fromkeys(special, True)

    def token_id(self, token: str) -> int | None:
        return self._library.token_id(token)

    def token_name(self, id: int) -> str | None:
        return self._library.token_name(id) if 0 <= id < self.vocab_size else None

    def decode(self, ids: NDArray[Any], keep_special_tokens: bool = False) -> str:
        try:
            return self._library.decode((ids if keep_special_tokens else ids[~np.isin(ids, self._framing)]).tolist())
        except ValueError as error:
            problem = f"the tokenizers library cannot decode with it ({str(error).rstrip('.')})"
            raise InputError(str(self._path), problem, "Mend the tokenizer, or choose another") from None

    def kernel(self, cache_bits: int = BYTE_LEVEL_CACHE_BITS, tables: Path | None = None) -> Encoder:
        from shardsmith.tokenizers.wordcache import cuts

        if cuts.is_candidate(self._library):
            from shardsmith.tokenizers.wordcache.kernel import Kernel as WordCache

            return WordCache(cuts.find(self._library), self._encode_short, self.vocab_size, cache_bits, self._library)

        from shardsmith.tokenizers.bytelevel.kernel import Kernel

        return Kernel.shared(tables, self._describe, lambda text: self._encode([text])[0], cache_bits)

    def prepare_kernel(self) -> None:
        """Do the slow part of `kernel` now, for the processes that are forked from this one. Raises Unsupported."""
        from shardsmith.tokenizers.wordcache import cuts

        if not cuts.is_candidate(self._library):
            self._described = self._describe()

    def _describe(self) -> Model:
        from shardsmith.tokenizers.bytelevel.from_library import describe

        return self._described or describe(self._library, self._added, self.vocab_size, self._parse_special_tokens)

    def _encode(self, texts: list[str]) -> list[NDArray[Any]]:
        with self._encoding():
            return self._library.encode(texts)

    def _encode_short(self, texts: list[str]) -> list[list[int]]:
        with self._encoding():
            return self._library.encode_short(texts)

    @contextmanager
    def _encoding(self) -> Iterator[None]:
        try:
            yield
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
            names = [*self._side.named(role), content_of(self._roles.get(f"{role}_token"))]
            named = [self.token_id(name) for name in names if name]
            candidates = [*named, *stored[role], *map(special.get, spellings)]
            own[role] = next((id for id in candidates if id is not None and id < self.vocab_size), None)
        if own["bos"] is None and own["eos"] == special.get("<|endoftext|>"):
            own["bos"] = own["eos"]  # GPT-2 starts a text with it too
        return own

    @cached_property
    def _framing(self) -> list[int]:
        """The ids that stand for no text. Unless texts can spell them, that is any special token but the unknown."""
        own = self._own_ids
        special = [] if self._parse_special_tokens else [id for id, token in self._added.items() if token.special]
        framing = [own["bos"], own["eos"], own["pad"], *(id for id in special if id != own["unk"])]
        return [id for id in framing if id is not None]
