"""Split patterns, and texts that try their corners."""

from typing import Any

from hypothesis import strategies as st

CL100K = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def byte_level(**changes: bool) -> dict[str, Any]:
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True} | changes


def sequence(*steps: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Sequence", "pretokenizers": list(steps)}


def split_by(regex: str, behavior: str = "Isolated", invert: bool = False) -> dict[str, Any]:
    split = {"type": "Split", "pattern": {"Regex": regex}, "behavior": behavior, "invert": invert}
    return sequence(split, byte_level(use_regex=False))


PRE_TOKENIZERS = {
    "gpt2": byte_level(),
    "digits+gpt2": sequence({"type": "Digits", "individual_digits": True}, byte_level()),
    "cl100k": split_by(CL100K),
    "qwen2": split_by(CL100K.replace("{1,3}", "")),
}

FRAGMENTS = [
    *"   \n\n\r\t\x0b\x0c\x00\x1c\x7f\x85\xa0\u2003\u2028\u3000",
    *"''''stmdrvelSTLRE\u017f\u212a019\xb2\u0663\u2167!.-_/@[`{",
    *"\xe9\u0301\u0436\u4e2d\u6587\u3042\ud55c\u0e01\u2019\ufffd\U0001f600\U0001fae8\U00020000\U0001d7d8\U000323b0",
    *["'ll", "'re", "'ve", "'LL", "\r\n", "    ", " the", "ing", "Hello", "12345", "=" * 20, "x" * 61, " " * 33],
]


def texts(*more: str) -> st.SearchStrategy[str]:
    fragment = st.sampled_from([*FRAGMENTS, *more * 4])
    return st.lists(st.one_of(fragment, fragment, fragment, st.characters(codec="utf-8")), max_size=60).map("".join)
