"""From the settings of the compiled filters to their rules.

A setting that starts with min_, max_ or drop_ is a rule, and the rest of its name says what is measured. A drop's
reason is the filter and that setting, as in gopher_quality:min_words, so it names the key that would change it.
"""

import re
from collections.abc import Iterator, Mapping
from math import inf
from typing import Any, NamedTuple

Settings = Mapping[str, Mapping[str, Any]]
"""The settings of each filter, by its name. Both are in the order in which they apply."""

_LINE_BOUNDS = {"min_line_words": 0, "max_word_length": (1 << 32) - 1}
"""C4's bounds on lines, which drop no document, with the values that switch them off."""


class Splitting(NamedTuple):
    """Where the words of a language are split. Thresholds hold only for words like those that they were tuned on."""

    contractions: bool = False
    """English ones are two words, as in do|n't."""
    compounds: bool = False
    """A hyphen does not split a word."""
    ordinals: bool = False
    """A number keeps its full stop, as in 3. Mai."""
    elisions: bool = False
    """A word ends with its apostrophe, as in l'|eau."""
    particles: bool = False
    """The last syllable of a Korean word is a word."""
    punctuation: bool = False
    """Every punctuation mark and symbol is a word, also within an address or a name."""


ENGLISH = Splitting(contractions=True)


class Heuristic(NamedTuple):
    reason: str
    measure: str
    least: float = -inf
    most: float = inf
    n: int = 0
    """The words of an n-gram, or the characters of a short line."""

    @property
    def threshold(self) -> str:
        """For people. It is empty where the rule has none to set."""
        if ":min_" in self.reason:
            return f"at least {self.least:,.12g}"
        return f"at most {self.most:,.12g}" if ":max_" in self.reason else ""

    def note(self, value: float) -> str:
        """What a dropped document measured, in as many digits as show that it fails."""
        rounded = (round(value, digits) for digits in range(2, 12))
        shown = next((figure for figure in rounded if not self.least <= figure <= self.most), value)
        return self.threshold and f"measured {shown:,.12g}, and should be {self.threshold}"


def of(filters: Settings) -> Iterator[Heuristic]:
    yield Heuristic("empty", "filled", least=1)
    for name, settings in filters.items():
        if name == "c4":
            yield Heuristic("", "clean")
        for key, bound in settings.items():
            kind, _, measure = key.partition("_")
            if kind not in ("min", "max", "drop") or key in _LINE_BOUNDS or bound is None or bound is False:
                continue
            n = int(digits[0]) if (digits := re.search(r"\d+", measure)) else settings.get("short_line_length", 0)
            rule = Heuristic(f"{name}:{key}", re.sub(r"\d+", "", measure), n=n)
            yield rule._replace(least=bound) if kind == "min" else rule._replace(most=0 if kind == "drop" else bound)
        if name == "c4":
            yield Heuristic("empty", "filled", least=1)


def cleaning(filters: Settings) -> dict[str, Any]:
    return {key: _LINE_BOUNDS.get(key) if value is None else value for key, value in filters.get("c4", {}).items()}


def splitting(filters: Settings) -> Splitting:
    return Splitting(**filters["fineweb2"]["splitting"]) if "fineweb2" in filters else ENGLISH
