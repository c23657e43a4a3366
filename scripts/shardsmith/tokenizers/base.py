"""What a kind of tokenizer provides. Cheap to import."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from pathlib import Path

    from numpy.typing import NDArray

    from shardsmith.core.ragged import Ragged

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
"""The pattern by which byte-level models split a text into words, unless they have their own."""
MOST_IDS = 1 << 24
"""Memory is taken for every number up to the largest id, so one damaged id could ask for 50 GB."""

BYTE_LEVEL_CACHE_BITS = 21
"""Byte-level models meet more distinct words than the others, since they keep punctuation and spaces in them."""


class Unsupported(Exception):
    """The compiled encoder is not known to match the library here. The message says why."""


class Encoder(Protocol):
    def encode(self, texts: Ragged) -> Ragged:
        """A row of ids for each row of valid UTF-8, without BOS or EOS, in `id_type(vocab_size)`."""


class Tokenizer(Encoder, Protocol):
    """A model, loaded by its own library. Its `encode` is the reference, and uses one core."""

    library: str
    """The name of the library's distribution."""
    vocab_size: int
    """The largest id, added tokens included, plus one."""

    def own_ids(self) -> dict[str, int | None]:
        """The model's `bos`, `eos`, `pad` and `unk`."""

    def prefix_ids(self) -> list[int]:
        """The ids that the model's own tokenizer puts before every text, such as that of [CLS]."""

    def unparsed_tokens(self) -> dict[str, bool]:
        """The special tokens whose spellings stay text, and for each whether `parse_special_tokens` would change it."""

    def token_id(self, token: str) -> int | None: ...

    def token_name(self, id: int) -> str | None:
        """As the vocabulary spells it. None for an id that it lacks."""

    def decode(self, ids: NDArray[Any], keep_special_tokens: bool = False) -> str:
        """The text. BOS, EOS and padding are left out, unless they are to be kept."""

    def kernel(self, cache_bits: int = 20, tables: Path | None = None) -> Encoder:
        """The compiled encoder for this model. Raises Unsupported.

        Processes that load the same model alike may name the same `tables`, a file that is then built only once.
        """
