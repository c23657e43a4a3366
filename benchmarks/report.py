"""What report.html and the records' origins cost, as a share of a run from text to npz at `-j 2`.

The workflow has no switch for them, and two runs differ by more than they cost, so each job's stack is sampled.
The share is that of gathering figures in the time of all jobs, plus that of the page in the time of the whole run.

documents  the corpus ten times over
small      the corpus once, where the page weighs most
lines      the corpus ten times over with each line a document, shuffled and packed into rows
"""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import corpora
from harness import HERE, MB, Bench, Run, main, report, workflow


def _probed(config: dict[str, Any], folder: Path) -> Run:
    with patch.dict(os.environ, PYTHONPATH=str(HERE / "report_probe"), REPORT_PROBE=str(folder / "seconds")):
        whole = workflow(config, folder)
    jobs = [json.loads(line) for line in (folder / "seconds").read_text().splitlines()]
    page, figures, work = (sum(job[key] for job in jobs) for key in ("page", "figures", "work"))
    if not (page and figures and (folder / "results/report.html").exists()):
        raise RuntimeError("The probe did not see the report being made.")
    return replace(whole, result={"figures": 100 * figures / (figures + work), "page": 100 * page / whole.seconds})


def _measure(bench: Bench, what: str, copies: int, **settings: Any) -> None:
    corpus = bench.corpus("txt", copies)
    config = {"input": corpus, "tokenizer": bench.model("bpe"), **settings}
    shares = bench.race({"ours": lambda out: _probed(config, out)})["ours"].result
    parts = ", ".join(f"{name} {share:.1f}%" for name, share in shares.items())
    what = f"the report's share of a run on {corpus.stat().st_size / MB:,.0f} MB of {what} ({parts})"
    report(what, sum(shares.values()), None, "%", at_most=5)


def documents(bench: Bench) -> None:
    _measure(bench, "documents", 10, separator=corpora.SEPARATOR)


def small(bench: Bench) -> None:
    _measure(bench, "documents", 1, separator=corpora.SEPARATOR)


def lines(bench: Bench) -> None:
    _measure(bench, "lines", 10, documents="line", shuffle=True, sequence_length=2048)


if __name__ == "__main__":
    main(__doc__, [documents, small, lines])
