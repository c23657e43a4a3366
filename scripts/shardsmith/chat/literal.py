"""Encodes a conversation in which some spellings of control tokens are those tokens, and others are just text."""

import json
import re
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shardsmith import tokenizers
from shardsmith.chat.sandbox import new_mark
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers import locate
from shardsmith.tokenizers.base import Tokenizer
from shardsmith.tokenizers.side_files import read_object


class LiteralEncoder:
    """Few conversations need this, so the tokenizer's library does the work. `tokenizer` parses special tokens."""

    def __init__(self, model: locate.Model, tokenizer: Tokenizer, control_tokens: Collection[str]) -> None:
        self._model, self._tokenizer = model, tokenizer
        self._ids = {token: id for token in control_tokens if (id := tokenizer.token_id(token)) is not None}
        longest_first = sorted(self._ids, key=len, reverse=True)
        self._pattern = re.compile(("|".join(map(re.escape, longest_first)) or "(?!)").encode())
        self._mark = new_mark()

    def encode(self, text: bytes, literals: Collection[int]) -> NDArray[Any]:
        """The spellings that start at the bytes `literals` stay text."""
        stretches, tokens, position = [], [], 0
        for match in self._pattern.finditer(text):
            if match.start() not in literals:
                stretches.append(text[position : match.start()].decode())
                tokens.append(self._ids[match[0].decode()])
                position = match.end()
        stretches.append(text[position:].decode())
        if locate.stored_name(self._model.path) == locate.JSON:
            library, real_ids = self._with_aliases
            spelt = "".join(own + self._alias(id) for own, id in zip(stretches, tokens, strict=False)) + stretches[-1]
            return np.array([real_ids.get(id, id) for id in library.encode([spelt])[0].tolist()])
        encoded = self._plain.encode(Ragged.from_strings(stretches))
        return np.insert(encoded.values, encoded.offsets[1:-1], tokens)

    def _alias(self, id: int) -> str:
        return f"<{self._mark}:{id}>"

    @cached_property
    def _plain(self) -> Tokenizer:
        return tokenizers.load(self._model)

    @cached_property
    def _with_aliases(self) -> tuple[Any, dict[int | None, int]]:
        """The tokenizer in which control tokens go by other spellings, and the real ids of those.

        Encoding the stretches one by one would lose the tokens' rules for the white space around them.
        """
        from shardsmith.tokenizers import library

        fields = read_object(self._model.path)
        controls = [token for token in fields["added_tokens"] if token["content"] in self._ids]
        for alias_id, token in enumerate(controls, self._tokenizer.vocab_size):
            alias = self._alias(self._ids[token["content"]])
            fields["added_tokens"].append(token | {"id": alias_id, "content": alias, "special": False})
            token["special"] = True
        loaded = library.load(json.dumps(fields))
        return loaded, {loaded.token_id(self._alias(id)): id for id in self._ids.values()}
