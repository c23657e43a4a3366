"""The splits that the compiled splitter knows, and the ways in which tokenizers spell them."""

from collections.abc import Sequence
from typing import Any

from shardsmith.tokenizers.base import GPT2

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_PREFIX, _UPPER, _LOWER = r"[^\r\n\p{L}\p{N}]?", r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"

CL100K = _CONTRACTION + r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|" + _SPACES
QWEN2 = CL100K.replace("{1,3}", "")
QWEN35 = _CONTRACTION + r"|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|" + _SPACES
O200K = (
    f"{_PREFIX}{_UPPER}*{_LOWER}+{_CONTRACTION}?|{_PREFIX}{_UPPER}+{_LOWER}*{_CONTRACTION}?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + _SPACES
)
TEKKEN = O200K.replace(_CONTRACTION + "?", "").replace("{1,3}", "")
DEEPSEEK3 = [
    r"\p{N}{1,3}",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    (
        r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"""
        r"| ?[\p{P}\p{S}]+[\r\n]*|" + _SPACES
    ).replace(r"\r\n", "\r\n"),
]
"""As in DeepSeek's file, with real line ends. Version 1.0 of the library treats other spellings apart."""

_ANY_ENGINE = {GPT2: "gpt2", CL100K: "cl100k", QWEN2: "qwen2", QWEN35: "qwen3.5", O200K: "o200k", TEKKEN: "tekken"}

# Oniguruma gives `{1,3}+` and `$` other meanings, so these spellings count for tiktoken's engine alone.
_TIKTOKEN_ONLY = {
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s": "gpt2",
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+": "gpt2",
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]++[\r\n]*"
    r"|\s*[\r\n]|\s+(?!\S)|\s+": "cl100k",
    # Unlike CL100K, this keeps the white space at the end of a text in one word, even if a line ends within it.
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s": "cl100k-tiktoken",
}
TIKTOKEN_SPELLINGS = _ANY_ENGINE | _TIKTOKEN_ONLY

_SYNTAXES = "fancy_regex", "oniguruma"
_LONE_DIGITS = {"type": "Digits", "individual_digits": True}


def split_name(regex: str) -> str | None:
    """The name of the split that tiktoken makes with this regex, or None if the splitter does not know it."""
    return TIKTOKEN_SPELLINGS.get(regex)


def for_library(regex: str) -> str | None:
    """A regex with which the `tokenizers` library splits as tiktoken does with this one, if the split is known."""
    spellings = {name: own for own, name in _ANY_ENGINE.items()}
    spellings["cl100k-tiktoken"] = CL100K.replace(_SPACES, r"\s+\z|" + _SPACES)
    return spellings.get(split_name(regex) or "")


def pattern_name(pre_tokenizer: dict[str, Any] | None) -> str | None:
    """The same for a pre-tokeniser of the `tokenizers` library, as version 2.0 of its format writes it."""
    is_sequence = pre_tokenizer is not None and pre_tokenizer.get("type") == "Sequence"
    steps = pre_tokenizer["pretokenizers"] if pre_tokenizer and is_sequence else [pre_tokenizer]
    known = {name: [_matching(regex)] for regex, name in _ANY_ENGINE.items()} | {
        "digits+gpt2": [[_LONE_DIGITS], _matching(GPT2)],
        "deepseek3": [_isolating(regex, ["oniguruma"]) for regex in DEEPSEEK3],
    }
    for name, spellings in known.items():
        if len(steps) == len(spellings) and all(step in ways for step, ways in zip(steps, spellings, strict=True)):
            return name
    return None


def _isolating(regex: str, syntaxes: Sequence[str] = _SYNTAXES) -> list[dict[str, Any]]:
    """The ways to say that the regex's matches are words, and so are the stretches between them."""
    return _splits(regex, syntaxes, {}, {"behavior": "Isolated"}, {"behavior": "Isolated", "invert": False})


def _matching(regex: str) -> list[dict[str, Any]]:
    """The same for a regex whose matches leave nothing between them."""
    return _isolating(regex) + _splits(regex, _SYNTAXES, {"behavior": "Removed", "invert": True})


def _splits(regex: str, syntaxes: Sequence[str], *behaviors: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"type": "Split", "pattern": {"Regex": {"pattern": regex, "syntax": syntax}}, **behavior}
        for syntax in syntaxes
        for behavior in behaviors
    ]
