"""The table in docs/benchmarks.md, which is the one place where figures are kept."""

from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).resolve().parents[1] / "docs/benchmarks.md"
HEAD = "| case | work | ours | peer | ratio | target |\n|---|---|--:|--:|--:|---|\n"


class Row(NamedTuple):
    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""


def _parts() -> tuple[str, str, str]:
    before, rest = PAGE.read_text("utf-8").split(HEAD)
    end = ("\n" + rest).index("\n\n")
    return before, rest[:end], rest[end:]


def read() -> dict[str, list[Row]]:
    """By case, such as "encoder bpe"."""
    cases: dict[str, list[Row]] = {}
    for line in _parts()[1].splitlines():
        case, *cells = (cell.strip() for cell in line[1:-1].split("|"))
        if case:
            rows = cases[case.strip("`")] = []
        rows.append(Row(*cells))
    return cases


def record(case: str, rows: list[Row]) -> None:
    before, _, after = _parts()
    lines = [
        f"| {'' if place else f'`{name}`'} | {' | '.join(row)} |\n"
        for name, own in (read() | {case: rows}).items()
        for place, row in enumerate(own)
    ]
    PAGE.write_text(before + HEAD + "".join(lines) + after, "utf-8")
