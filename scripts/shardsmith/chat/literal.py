"""Encodes a conversation in which some spellings of control tokens are those tokens, and others are just text."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shardsmith import tokenizers
from shardsmith.chat.sandbox import new_mark
from shardsmith.chat.turns import Span
from shardsmith.core import arrays
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers import json_file, locate
from shardsmith.tokenizers.base import Encoder, Tokenizer, Unsupported
from shardsmith.tokenizers.checked import Checked, Mismatch

LIBRARY_BYTES = 1 << 18
"""The tokenizer's library encodes this much. Only more text than that repays building a second compiled encoder."""
_CACHE_BITS = 18


class LiteralEncoder:
    """`tokenizer` parses special tokens. Without `uses_kernel`, its library does all the work."""

    def __init__(
        self, model: locate.ModelFiles, tokenizer: Tokenizer, control_tokens: Collection[str], uses_kernel: bool
    ) -> None:
        self._model, self._vocab_size, self._uses_kernel = model, tokenizer.vocab_size, uses_kernel
        self._ids = {token.encode(): id for token in control_tokens if (id := tokenizer.token_id(token)) is not None}
        self._pattern = re.compile(b"|".join(map(re.escape, sorted(self._ids, key=len, reverse=True))) or b"(?!)")
        self._has_aliases = locate.stored_name(model.path) == locate.JSON
        self._mark, self._encoded_bytes = new_mark(), 0

    def encode(self, text: bytes, literals: Collection[int], spans: Sequence[Span]) -> Ragged:
        """A row of ids for each of these spans of the text. The spellings that start at `literals` stay text."""
        cut = [self._cut(text, literals, *span) for span in spans]
        if self._has_aliases:
            spelt = [
                "".join(own + self._alias(id) for own, id in zip(stretches, tokens, strict=False)) + stretches[-1]
                for stretches, tokens in cut
            ]
            encoded = self._encode(spelt)
            return Ragged(self._real_ids[encoded.values], encoded.offsets)
        encoded = self._encode([own for stretches, _ in cut for own in stretches])
        firsts = arrays.running(np.array([len(stretches) for stretches, _ in cut], np.int64))
        places, ids = np.delete(encoded.offsets, firsts), [id for _, tokens in cut for id in tokens]
        return Ragged(np.insert(encoded.values, places, ids), encoded.offsets[firsts] + firsts - np.arange(len(firsts)))

    def _cut(self, text: bytes, literals: Collection[int], start: int, end: int) -> tuple[list[str], list[int]]:
        """The stretches of plain text, and the ids of the control tokens between them."""
        stretches, tokens = [], []
        for match in self._pattern.finditer(text, start, end):
            if match.start() not in literals:
                stretches.append(text[start : match.start()].decode())
                tokens.append(self._ids[match[0]])
                start = match.end()
        return [*stretches, text[start:end].decode()], tokens

    def _encode(self, strings: list[str]) -> Ragged:
        texts = Ragged.from_strings(strings)
        self._encoded_bytes += len(texts.values)
        if self._uses_kernel and self._encoded_bytes > LIBRARY_BYTES:
            with suppress(Unsupported, Mismatch):
                return self._kernel.encode(texts)
            self._uses_kernel = False
        return self._plain.encode(texts)

    def _alias(self, id: int) -> str:
        return f"<{self._mark}:{id}>"

    @cached_property
    def _kernel(self) -> Encoder:
        return Checked(self._plain.kernel(_CACHE_BITS), self._plain)

    @cached_property
    def _plain(self) -> Tokenizer:
        """The tokenizer that takes the spelling of a control token for text.

        A tokenizer.json is given an alias for each such token, since encoding the stretches one by one would lose the
        tokens' rules for the white space around them.
        """
        if not self._has_aliases:
            return tokenizers.load(self._model)
        fields = json.loads(json_file.text_of(self._model))
        controls = [token for token in fields["added_tokens"] if token["content"].encode() in self._ids]
        pieces = vocab if isinstance(vocab := fields["model"]["vocab"], list) else []
        alias_ids = count(self._vocab_size)
        for token in controls:
            alias = self._alias(id := self._ids[token["content"].encode()])
            if id < len(pieces):  # A Unigram model would find its own piece in the text, so the piece is renamed.
                pieces[id][0] = alias
                token.update(content=alias, special=False)
            else:
                fields["added_tokens"].append(token | {"id": next(alias_ids), "content": alias, "special": False})
                token["special"] = True
        with TemporaryDirectory() as folder:
            Path(folder, locate.JSON).write_text(json.dumps(fields))
            return tokenizers.load(Path(folder, locate.JSON))

    @cached_property
    def _real_ids(self) -> NDArray[Any]:
        """For each id of the tokenizer with aliases, the model's own."""
        ids = np.arange(self._plain.vocab_size, dtype=np.uint32)
        for id in self._ids.values():
            if (alias_id := self._plain.token_id(self._alias(id))) is not None:
                ids[alias_id] = id
        return ids
