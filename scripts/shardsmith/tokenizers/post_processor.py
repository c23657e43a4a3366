"""Reads the post-processor of a tokenizer.json, without its library."""

from typing import Any


def template_of(processor: dict[str, Any] | None) -> tuple[list[int], list[int]]:
    """The ids that a post-processor puts before and after a text, in either version of the file format."""
    sides: tuple[list[int], list[int]] = [], []
    for step in processor.get("processors", [processor]) if processor else ():
        if "cls" in step:
            sides = [step["cls"][1], *sides[0]], [*sides[1], step["sep"][1]]
        is_after = False
        for item in step.get("single", []):
            is_after |= "Sequence" in item or "seq" in item
            listed = step["special_tokens"].get(item["SpecialToken"]["id"], {}) if "SpecialToken" in item else item
            sides[is_after].extend(listed.get("ids", []))
    return sides
