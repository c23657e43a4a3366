"""What a tiktoken rank file leaves out: how text is split, and the special tokens. Cheap to import."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from shardsmith.core.errors import InputError
from shardsmith.core.files import sha256_of
from shardsmith.tokenizers.base import GPT2, MOST_IDS
from shardsmith.tokenizers.bytelevel import patterns

LLAMA_BOS = "<|begin_of_text|>"
PATTERNS = {
    "gpt2": GPT2,
    "cl100k": next(regex for regex, name in patterns.TIKTOKEN_SPELLINGS.items() if name == "cl100k-tiktoken"),
    "llama3": patterns.CL100K,
    "qwen2": patterns.QWEN2,
    "o200k": patterns.O200K,
}


@dataclass(frozen=True)
class Settings:
    pattern: str
    """A regex, in tiktoken's dialect."""
    special_tokens: dict[str, int]
    nfc: bool = False
    """Whether text is normalised to NFC first."""

    @classmethod
    def checked(cls, pattern: Any = None, special_tokens: Any = None, nfc: Any = None, **unknown: Any) -> Self:
        """Build settings from the keys that stand beside `tiktoken` in a config. Raises ValueError."""
        if unknown:
            raise ValueError(f"unknown key `{next(iter(unknown))}`. The keys are: pattern, special_tokens, nfc")
        # A misspelt name would be a regex too, and one that matches next to nothing.
        if not isinstance(pattern, str) or (pattern not in PATTERNS and re.fullmatch(r"[\w. -]*", pattern)):
            problem = "is missing" if pattern is None else f"cannot be {pattern!r}"
            raise ValueError(f"`pattern` {problem}. Give one of {', '.join(PATTERNS)}, or a regex")
        special_tokens = {} if special_tokens is None else special_tokens
        if not isinstance(special_tokens, Mapping):
            raise ValueError('`special_tokens` gives each token its id, as in {"<|endoftext|>": 50256}')
        for token, id in special_tokens.items():
            if not (isinstance(token, str) and token and type(id) is int and 0 <= id < MOST_IDS):
                raise ValueError(f"the special token {token!r} cannot have the id {id!r}. Correct it")
        if not isinstance(nfc, bool | None):
            raise ValueError(f"`nfc` cannot be {nfc!r}. Give true or false")
        regex = PATTERNS.get(pattern, pattern)
        if patterns.split_name(regex) is None:
            _compile(regex)
        return cls(regex, dict(special_tokens), pattern == "qwen2" if nfc is None else nfc)

    def warning_for(self, path: Path) -> str | None:
        """Say so if the file is a well-known one whose maker splits text in another way."""
        if not (known := published(path)):
            return None
        own = self.checked(known.pattern)
        if (patterns.split_name(self.pattern), self.nfc) == (patterns.split_name(own.pattern), own.nfc):
            return None
        return (
            f"{path} is the vocabulary of {known.name}, and these settings may not give that model's ids. "
            f"For those, set `pattern: {known.pattern}` and leave `nfc` out."
        )

    def with_bos_of(self, path: Path) -> Self:
        """Llama's rank files get their BOS even if the config does not list it, since every text starts with it."""
        known = published(path)
        id = known.special_tokens.get(LLAMA_BOS) if known else None
        if id is None or LLAMA_BOS in self.special_tokens or id in self.special_tokens.values():
            return self
        return replace(self, special_tokens={LLAMA_BOS: id, **self.special_tokens})

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode() + b"\n"


def _compile(regex: str) -> None:
    import tiktoken

    try:
        tiktoken.Encoding("", pat_str=regex, mergeable_ranks={b"a": 0}, special_tokens={})
    except ValueError as error:
        problem = f"tiktoken cannot compile `pattern` ({str(error).rstrip('.')})"
        raise ValueError(f"{problem}. Correct it; in YAML, put single quotes around it") from None


class Published(NamedTuple):
    """A well-known rank file, with its maker's split and the tokens that go around documents."""

    name: str
    pattern: str
    special_tokens: dict[str, int]

    def config(self, path: Path) -> dict[str, Any]:
        return {"tiktoken": str(path), "pattern": self.pattern, "special_tokens": self.special_tokens}


_PUBLISHED = {  # by the start of the file's SHA-256
    "306cd27f03c1a714": Published("r50k_base", "gpt2", {"<|endoftext|>": 50256}),
    "94b5ca7dff4d0076": Published("p50k_base", "gpt2", {"<|endoftext|>": 50256}),
    "223921b76ee99bde": Published("cl100k_base", "cl100k", {"<|endoftext|>": 100257}),
    "446a9538cb6c348e": Published("o200k_base", "o200k", {"<|endoftext|>": 199999}),
    "82e9d31979e92ab9": Published("Llama 3", "llama3", {"<|begin_of_text|>": 128000, "<|end_of_text|>": 128001}),
    "d0bdbaf59b0762c8": Published("Llama 4", "o200k", {"<|begin_of_text|>": 200000, "<|end_of_text|>": 200001}),
    "b2b1b8dfb5cc5f02": Published("Qwen", "qwen2", {"<|endoftext|>": 151643}),
}


def published(path: Path) -> Published | None:
    return _PUBLISHED.get(sha256_of(path)[:16])


def bare_file_error(path: Path) -> InputError:
    """The error for a rank file that is named without its settings. It shows the config to write."""
    problem = "is in tiktoken's format, which holds neither the split pattern nor the special tokens"
    if known := published(path):
        config, advice = known.config(path), f"It is the vocabulary of {known.name}, so write"
    else:
        after_last = len(path.read_bytes().split()) // 2
        config = Published("", "PATTERN", {"<|endoftext|>": after_last}).config(path)
        advice = f"With the model's own special tokens, and {', '.join(PATTERNS)} or a regex for PATTERN, write"
    fields = ", ".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in config.items())
    return InputError(str(path), problem, f"{advice} `tokenizer: {{{fields}}}`")
