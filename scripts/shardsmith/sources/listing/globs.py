"""Matches a glob a name at a time, so that a walk enters only folders that can hold a match."""

import fnmatch
import re
from functools import cache
from typing import TypeAlias

WILDCARD = re.compile(r"[*?[]")
_JUNK = re.compile(
    r"\.|_(?:started|committed)_[0-9]"
    r"|(?:_SUCCESS|_temporary|_metadata|_common_metadata|_spark_metadata|_change_data"
    r"|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini)$"
)

States: TypeAlias = frozenset[int]
"""Each is a number of the glob's parts that a path has matched."""


class Glob:
    """A folder that matches all of the parts is taken whole, unless only files are to match."""

    def __init__(self, parts: list[str], only_files: bool = False) -> None:
        self._parts = parts if parts[-1:] == ["**"] else [*parts, "/" if only_files else "**"]  # No name is a slash.
        self._patterns = [re.compile(fnmatch.translate(part)) for part in self._parts]
        self._past_stars = cache(self._skipping_stars)
        self._after_folder = cache(self.after)
        self._end = len(self._parts) - 1
        self.start = self._past_stars(frozenset({0}))

    def advance(self, states: States, name: str) -> States:
        """Junk is matched only by a part that spells it out, or that starts with the same dot or underscore."""
        is_junk = _JUNK.match(name)
        reached = []
        for state in states:
            part = self._parts[state]
            if is_junk and part[:1] != name[0]:
                continue
            if part == "**":
                reached.append(state)
            elif part == name or self._patterns[state].match(name):
                reached.append(state + 1)
        return self._past_stars(frozenset(reached))

    def after(self, states: States, path: str) -> States:
        """The states after all names of a path."""
        folder, _, name = path.rpartition("/")
        return self.advance(self._after_folder(states, folder) if folder else states, name)

    def is_matched(self, states: States) -> bool:
        return self._end in states

    def asks_for(self, states: States, name: str) -> bool:
        """Whether a part other than `**` matches the name."""
        return any(self._parts[state] != "**" and self._patterns[state].match(name) for state in states)

    def _skipping_stars(self, states: States) -> States:
        """`**` may match no folder at all."""
        reached = set(states)
        for state, part in enumerate(self._parts[:-1]):
            if part == "**" and state in reached:
                reached.add(state + 1)
        return frozenset(reached)
