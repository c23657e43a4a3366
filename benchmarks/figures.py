"""docs/benchmarks.csv, which is the one place where figures are kept, each with how it was measured."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

FILE = Path(__file__).resolve().parents[1] / "docs/benchmarks.csv"
COSTS = {"s", "ms", "ns each", "MB", "bytes", "tokens per byte"}
"""The units of which less is better."""

Row = dict[str, str]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


class Figure(NamedTuple):
    what: str
    ours: float
    peer: float | None
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def ratio(self) -> float | None:
        """How many times better we are than the peer."""
        if self.peer is None:
            return None
        return self.peer / self.ours if self.unit in COSTS else self.ours / self.peer

    @property
    def target(self) -> str:
        if self.at_most is not None:
            bound, is_met = f"at most {self.at_most:g} {self.unit}", self.ours <= self.at_most
        elif self.at_least is None:
            return ""
        elif self.ratio is None:
            bound, is_met = f"at least {self.at_least:g} {self.unit}", self.ours >= self.at_least
        else:
            bound, is_met = f"at least {self.at_least:.3g}×", self.ratio >= self.at_least
        return f"{bound.strip()}: {'met' if is_met else 'MISSED'}"

    def __str__(self) -> str:
        against = "" if self.peer is None else f", against {number(self.peer)} {self.unit}, ratio {self.ratio:.2f}"
        target = self.target and f", target {self.target}"
        return f"{self.what}: ours {number(self.ours)} {self.unit}{against}{target}"

    def cells(self) -> Row:
        values = {"ours": self.ours, "peer": self.peer, "ratio": self.ratio}
        written = {name: "" if value is None else f"{value:.6g}" for name, value in values.items()}
        return {"what": self.what, "unit": self.unit, **written, "target": self.target}


def read() -> dict[str, list[Row]]:
    """Return the rows of each case, such as "encoder bpe", in the order in which it reports them."""
    cases: dict[str, list[Row]] = {}
    with FILE.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            cases.setdefault(row["case"], []).append(row)
    return cases


def write(cases: dict[str, list[Row]]) -> None:
    rows = [row for case in sorted(cases) for row in cases[case]]
    with FILE.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def record(case: str, reported: list[Figure], rounds: int) -> None:
    """Replace all figures of a case."""
    from shardsmith import __version__

    how = {"version": __version__, "rounds": str(rounds), "synced": "both", "processor": _processor()}
    write(read() | {case: [{"case": case, **figure.cells(), **how} for figure in reported]})


def _processor() -> str:
    """A virtual machine may give no more of a name than "AMD EPYC", so the family and the model follow it."""
    found = dict(re.findall(r"^(model name|cpu family|model)\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.M))
    return f"{found['model name']} (family {found['cpu family']} model {found['model']})" if len(found) == 3 else ""
