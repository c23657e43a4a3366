"""Parses a page unless it is nested too deeply. Parsing and extracting both take time by the square of the depth."""

from resiliparse.parse.html import HTMLTree

from shardsmith.steps.extract._nesting import open_tags

_FIRST_CHECK = 512
"""So many open tags cost the parser little."""
_LEVELS_PER_TAG = 3
"""A parser adds elements that have no tags: <td> also makes a <tbody> and a <tr>, and a page gets <html> and <body>."""


def parsed(page: bytes, max_depth: int) -> HTMLTree | None:
    """Return None if an element lies deeper than `max_depth`. A deep page is given up soon after it gets deep.

    The count of open tags only says where the tree must be looked at. In most pages, that is nowhere.
    """
    most, checkpoints = open_tags(page, _FIRST_CHECK)
    if _LEVELS_PER_TAG * (most + 1) <= max_depth:
        return HTMLTree.parse(page.decode())
    too_deep = "*>" * max_depth + ":first-child"  # Siblings are equally deep, so the first stands for all.
    for stop in [*checkpoints, len(page)]:
        tree = HTMLTree.parse(page[:stop].decode())
        if (root := tree.document) and root.query_selector(too_deep):
            return None
    return tree
