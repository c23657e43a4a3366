"""Renew the table in docs/benchmarks.md and its chart from docs/benchmarks.csv. `--record` does so by itself."""

from typing import NamedTuple

import figures
from figures import Row, number

PAGE = figures.FILE.with_suffix(".md")
CHART = PAGE.parent / "images/benchmarks.svg"
HEAD = "| work | against | ours | theirs | ratio | target | version | case |\n|---|---|--:|--:|--:|---|---|---|\n"


class Headline(NamedTuple):
    case: str
    work: str
    peer: str
    place: int = 0
    """Which of the case's figures it is."""


HEADLINES = [
    Headline("news gpt2", "6.7 GB of news to npz, GPT-2", "gigatoken"),
    Headline("news gpt2", "its peak memory", "gigatoken", 1),
    Headline("news llama3", "6.7 GB of news to npz, Llama 3", "gigatoken"),
    Headline("news llama4", "6.7 GB of news to npz, Llama 4", "gigatoken"),
    Headline("news articles", "237 MB of real articles to npz, GPT-2", "gigatoken"),
    Headline("news ten", "Ten documents to npz, GPT-2", "Snakemake with one trivial rule"),
    Headline("news curated", "1.7 GB of news, curated and shuffled", "release 0.2"),
    Headline("news curated", "its cache", "the kept text plus its ids", 1),
    Headline("workflow datatrove", "1.6 GB of mixed text to ids, GPT-2", "datatrove"),
    Headline("workflow speed", "1.5 GB of mixed text to npz, SentencePiece", "split and spm_encode"),
    Headline("tuning chat", "200,000 conversations to ids and masks", "datasets.map and apply_chat_template"),
    Headline("curation filters", "FineWeb's filters, and tokenizing", "datatrove's filters alone"),
    Headline("curation near", "Near dedup, and tokenizing", "datatrove's MinHash alone"),
    Headline("web fineweb", "WARC to ids, with resiliparse", "datatrove, with trafilatura"),
    Headline("web fineweb", "WARC to ids, with trafilatura", "datatrove, with trafilatura", 1),
    Headline("training byte-bpe", "Training a byte-level BPE on 2.1 GB", "gigatoken", 1),
    Headline("formats mds-writer", "Rows in memory to MDS", "MDSWriter"),
    Headline("formats images", "2 GB of JPEG Parquet to LMDB", "a pandas script"),
    Headline("images resize", "8,000 photographs to LMDB at 256 pixels", "a pool with Pillow and py-lmdb"),
    Headline("images loader", "A DataLoader with a random crop, on those", "the same on the originals"),
    Headline("images check", "5,000 JPEG files to LMDB, checked", "the same without the check"),
    Headline("reading streaming", "A shuffled epoch of rows, in litdata's format", "litdata", 1),
    Headline("reading cold", "A shuffled epoch of npz, from a cold disk", "a sequential read"),
]


def measured() -> list[tuple[Headline, Row]]:
    """Leave out the cases that have no figures."""
    cases = figures.read()
    return [(line, cases[line.case][line.place]) for line in HEADLINES if line.case in cases]


def _times(row: Row) -> str:
    ratio = float(row["ratio"])
    return f"{ratio:.{2 if ratio < 10 else 0}f}×"


def with_table(text: str) -> str:
    """Return the page's text with a table of the present figures."""
    before, rest = text.split(HEAD)
    lines = []
    for line, row in measured():
        amounts = [f"{number(float(row[side]))} {row['unit']}" for side in ("ours", "peer")]
        cells = [line.work, line.peer, *amounts, _times(row), row["target"], row["version"], f"`{line.case}`"]
        lines.append(f"| {' | '.join(cells)} |\n")
    return before + HEAD + "".join(lines) + rest[("\n" + rest).index("\n\n") :]


def draw() -> None:
    """Draw the table's speeds, in its order."""
    import matplotlib
    from matplotlib.figure import Figure

    bars = [(line, row) for line, row in reversed(measured()) if row["unit"] != "MB"]
    ratios = [float(row["ratio"]) for _, row in bars]
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}):
        figure = Figure(figsize=(8.5, 0.8 + 0.38 * len(bars)), layout="constrained")
        axes = figure.subplots()
        labels = [f"{line.work}\nagainst {line.peer}" for line, _ in bars]
        colours = ["#2b6cb0" if ratio >= 1 else "#dd6b20" for ratio in ratios]
        drawn = axes.barh(labels, [ratio - 1 for ratio in ratios], 0.6, left=1, color=colours, log=True)
        axes.bar_label(drawn, [_times(row) for _, row in bars], padding=4, fontweight="bold")
        axes.axvline(1, color="#4a5568", linewidth=1)
        axes.set_xlabel("Times as fast as the other side in the same run; log scale")
        axes.set_xlim(min(ratios) / 2.5, 2.5 * max(ratios))
        axes.margins(y=0.02)
        axes.xaxis.set_major_formatter("{x:g}×")
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
        figure.savefig(CHART, metadata={"Date": None, "Creator": None})


def renew() -> None:
    PAGE.write_text(with_table(PAGE.read_text("utf-8")), "utf-8")
    draw()


if __name__ == "__main__":
    renew()
