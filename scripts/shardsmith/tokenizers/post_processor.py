"""Reads the post-processor of a tokenizer.json, without its library."""

from typing import Any, NamedTuple


class PairItem(NamedTuple):
    """A text or a special token in the template for a pair of texts."""

    sentence: int
    """1 or 2 for a text, and 0 for a special token."""
    id: int | None
    """The id of a special token."""
    type_id: int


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


def pair_template_of(processor: dict[str, Any] | None) -> list[PairItem]:
    """Return what a post-processor makes of two texts, or nothing if it has no template for them."""
    items: list[PairItem] = []
    for step in processor.get("processors", [processor]) if processor else ():
        if "cls" in step:
            start, separator = (PairItem(0, step[role][1], 0) for role in ("cls", "sep"))
            items = [start, PairItem(1, None, 0), separator]
            if step["type"] == "RobertaProcessing":
                items += separator, PairItem(2, None, 0), separator
            else:
                items += PairItem(2, None, 1), separator._replace(type_id=1)
        for item in step.get("pair") or ():
            fields = item.get("Sequence") or item.get("SpecialToken") or item
            type_id = fields.get("type_id", 0)
            if "Sequence" in item or "seq" in item:
                items.append(PairItem(1 if fields.get("seq", fields.get("id")) == "A" else 2, None, type_id))
            else:
                listed = step["special_tokens"].get(fields["id"], {}) if "SpecialToken" in item else item
                items += (PairItem(0, id, type_id) for id in listed.get("ids", []))
    return items
