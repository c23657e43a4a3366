"""Finds the blocks of code in the README and the manual."""

import re
import textwrap
from typing import NamedTuple

import runs

PAGES = [runs.ROOT / "README.md", runs.ROOT / "config/README.md", *sorted((runs.ROOT / "docs").rglob("*.md"))]
CALLS = runs.ROOT / "docs/trainers.md"
"""Its blocks are for other programs. tests/trainers compares them with the calls that a run prints."""
PLUGINS = runs.ROOT / "docs/extending.md"
"""Its Python blocks are plugins. test_extending.py runs them."""
_FENCED = re.compile(r"^ *(?P<fence>```+|~~~+) *(?P<language>\S*).*\n(?P<text>(?s:.*?))^ *(?P=fence)", re.MULTILINE)


class Block(NamedTuple):
    page: str
    line: int
    """That of the opening fence."""
    language: str
    text: str

    @property
    def place(self):
        return f"{self.page}, line {self.line}"


def blocks_of(page):
    text = page.read_text()
    return [
        Block(name_of(page), text.count("\n", 0, match.start()) + 1, _language(match), textwrap.dedent(match["text"]))
        for match in _FENCED.finditer(text)
    ]


def name_of(page):
    return str(page.relative_to(runs.ROOT))


def without_blocks(page):
    return _FENCED.sub("", page.read_text())


def _language(match):
    """A Snakefile is marked as Python, since few viewers know it."""
    is_snakefile = match["language"] == "python" and re.search(r"^ *(use )?rule \w+", match["text"], re.MULTILINE)
    return "snakefile" if is_snakefile else match["language"]
