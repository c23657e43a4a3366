"""The templates, on figures that no small run gives."""

import pkgutil
import subprocess
import sys

import numpy as np
import report_cases as cases

from shardsmith import steps
from shardsmith.core.lengths import Lengths
from shardsmith.core.wording import one_line, printable
from shardsmith.engine.metrics import Metrics
from shardsmith.report import gallery, page
from shardsmith.report.costs import Cost
from shardsmith.report.gallery import DroppedSample
from shardsmith.report.origins import Account
from shardsmith.report.report import Report
from shardsmith.report.summary import Summary
from shardsmith.steps.read import report as of_input

HOSTILE = f"{cases.MARKUP}{{{{ 7 * 7 }}}}{cases.CONTROLS}\udcff"


def summary_of(sources, dropped, **manifest):
    """Each source has one untokenized record in each of two splits, and each split has these drops."""
    lengths = Lengths()
    lengths.add(np.array([100]))

    def totals(records, dropped):
        counts = {"records": records, "documents": records, "read": records + sum(dropped.values())}
        return {**counts, "tokens": 0, "padding": 0, "dropped": dropped, "other": {}}

    split = {**totals(len(sources), dropped), "sources": {source: totals(1, {}) for source in sources}}
    config = {"sequence_length": None, "dedup": False, "shuffle": False, "validation": 0, "input": [{}]}
    manifest = {"config": config, "tokenizer": None, "versions": {}, "splits": {"a": split, "b": split}, **manifest}
    manifest |= {"formats": {"npz": {}}, "schema": {"columns": {}}}
    accounts = [Account(split, source, Metrics(lengths=lengths), None) for split in "ab" for source in sources]
    shard = {"format": "npz", "path": "a.npz", "bytes": 100, "sha256": "", "companions": []}
    return Summary(manifest, [shard], accounts)


def shown(folder, summary):
    report = Report(summary, folder)
    if "inputs" in summary.manifest:
        of_input.add_to(report)
    text = page.render(HOSTILE, report, {"pack": Cost(1, 1, 1, 1)})
    (folder / "page.html").write_text(text, "utf-8")
    found = cases.in_chromium(folder / "page.html", folder)
    assert not {"script", "img"} & set(found["elements"]) and not found["overflows"]
    assert not [name for name in found["attributes"] if name.startswith("on")]
    return found


def test_dropped_records_are_grouped_by_reason_and_stay_text(tmp_path, monkeypatch):
    dropped = [
        DroppedSample("where", "web", "a.jsonl, line 1", "first\nsecond"),
        DroppedSample(HOSTILE, cases.SOURCE, f"{cases.FILE}\n, line 2", HOSTILE),
        DroppedSample("where", "web", "a.jsonl, line 3", "x" * 100_000),
        *(DroppedSample("duplicate", "web", f"a.jsonl, line {line}", "again") for line in range(10, 18)),
    ]
    counts = {"where": 600, HOSTILE: 1, "duplicate": 4000, "empty": 3}
    monkeypatch.setattr(gallery, "dropped", lambda *_: dropped)
    assert shown(tmp_path, summary_of(["web"], counts))["dropped"] == [
        ["duplicate 8,000 records", [[f"weba.jsonl, line {line}", "again"] for line in (11, 13, 15, 17)]],
        [
            "where 1,200 records",
            [
                ["weba.jsonl, line 1", "first\nsecond"],
                ["weba.jsonl, line 3", "x" * gallery.DROPPED_CHARACTERS + "…"],
            ],
        ],
        [f"{printable(HOSTILE)} 2 records", [[one_line(f"{cases.SOURCE}{cases.FILE}\n, line 2"), printable(HOSTILE)]]],
    ]


def test_long_lists_are_cut_and_the_tokenizer_has_its_revision(tmp_path):
    file = {"source": cases.SOURCE, "split": "a", "path": HOSTILE, "bytes": 1500, "version": cases.MARKUP}
    inputs = {"file": "inputs.jsonl", "files": 1200, "bytes": 1_800_000, "first": [file] * 100}
    summary = summary_of([f"source {number}" for number in range(50)], {}, inputs=inputs)
    hub = {"repository": "org/model", "file": "tokenizer.json", "revision": "0123abc"}
    summary.manifest["tokenizer"] = {"name": "org/model", "hub": hub, "library": "tokenizers", "vocab_size": 9}
    found = shown(tmp_path, summary)
    assert found["inputs"][1:] == [[one_line(HOSTILE), one_line(cases.SOURCE), "a", "1.5 kB", cases.MARKUP]] * 100
    assert "1,200 files, 1.8 MB" in found["leads"]
    assert "Tokenizer: tokenizer.json of org/model on the hub, at revision 0123abc" in found["leads"]
    assert "The first 100 are listed, and inputs.jsonl has all." in found["notes"]
    assert "The largest 40 of 50 sources are listed." in found["notes"] and len(found["splits"]) == 1 + 2 * 41
    assert "45 other sources: 90 of 96 to 127 bytes" in found["bins"]
    assert "Dropped records" not in found["headings"]


def test_only_the_index_job_imports_jinja():
    def imports_jinja(modules):
        code = f"import sys, shardsmith.cli.commands.inspect, {', '.join(modules)}; print('jinja2' in sys.modules)"
        return subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "True"

    modules = [own.name for own in pkgutil.walk_packages(steps.__path__, "shardsmith.steps.")]
    others = [name for name in modules if not name.endswith((".index", ".report_page")) and ".examples" not in name]
    assert imports_jinja(["shardsmith.steps.publish.index"]) and not imports_jinja(others)
