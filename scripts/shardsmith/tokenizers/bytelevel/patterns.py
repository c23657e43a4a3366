"""The pre-tokenisers that the splitter knows, as the library writes them in version 2.0 of its format."""

from typing import Any

from shardsmith.tokenizers.base import GPT2

CL100K = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
QWEN2 = CL100K.replace("{1,3}", "")

_LONE_DIGITS = {"type": "Digits", "individual_digits": True}


def _splits(regex: str) -> list[dict[str, Any]]:
    """The ways to say that the words are the regex's matches."""
    behaviors: list[dict[str, Any]] = [
        {},
        {"behavior": "Isolated"},
        {"behavior": "Isolated", "invert": False},
        {"behavior": "Removed", "invert": True},
    ]
    return [
        {"type": "Split", "pattern": {"Regex": {"pattern": regex, "syntax": syntax}}, **behavior}
        for syntax in ("fancy_regex", "oniguruma")
        for behavior in behaviors
    ]


def pattern_name(pre_tokenizer: dict[str, Any] | None) -> str | None:
    """What `Splitter` calls this pre-tokeniser, if it is exactly one that it knows."""
    is_sequence = pre_tokenizer is not None and pre_tokenizer.get("type") == "Sequence"
    steps = pre_tokenizer["pretokenizers"] if pre_tokenizer and is_sequence else [pre_tokenizer]
    known: list[tuple[str, list[dict[str, Any]], str]] = [
        ("gpt2", [], GPT2),
        ("digits+gpt2", [_LONE_DIGITS], GPT2),
        ("cl100k", [], CL100K),
        ("qwen2", [], QWEN2),
    ]
    for name, before, regex in known:
        if any(steps == [*before, split] for split in _splits(regex)):
            return name
    return None
