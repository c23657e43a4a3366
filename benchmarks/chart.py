"""Draw docs/images/benchmarks.svg from the table in docs/benchmarks.md."""

import table

PICTURE = table.PAGE.parent / "images/benchmarks.svg"

# The first row of each of these cases is how many times as fast we are, which may be less than once.
BARS = {
    "prose gpt2": ("Synthetic English to GPT-2 ids on disk", "gigatoken"),
    "prose llama3": ("Synthetic English to Llama 3 ids on disk", "gigatoken"),
    "prose llama4": ("Synthetic English to Llama 4 ids on disk", "gigatoken"),
    "tuning chat": ("Conversations to ids and masks", "datasets.map + apply_chat_template"),
    "tuning nanogpt": ("JSON Lines to train.bin", "datasets.map + tiktoken"),
    "curation filters": ("FineWeb's filters, and tokenizing", "datatrove's filters alone"),
    "workflow speed": ("Text to npz, SentencePiece BPE", "split + spm_encode + a script"),
    "gpt2 jsonl": ("JSON Lines to GPT-2 tokens", "datatrove"),
    "formats megatron": ("JSON Lines to Megatron", "a process pool + Megatron's builder"),
    "formats litdata": ("Short strings to litdata", "litdata.optimize"),
    "formats mds-writer": ("Rows in memory to MDS", "MDSWriter"),
    "formats images": ("JPEG Parquet to LMDB", "pandas iterrows + pickle"),
    "training library": ("Training SentencePiece BPE", "the sentencepiece library"),
    "encoder bpe": ("Encoding BPE on one core", "the sentencepiece library"),
}


def draw() -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figures = table.read()
    bars = sorted((float(figures[case][0].ratio), *names) for case, names in BARS.items() if case in figures)
    ratios = [ratio for ratio, *_ in bars]
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 10}):
        figure = Figure(figsize=(8.5, 0.8 + 0.48 * len(bars)), layout="constrained")
        axes = figure.subplots()
        drawn = axes.barh([f"{work}\nagainst {peer}" for _, work, peer in bars], ratios, 0.6, color="#2b6cb0", log=True)
        axes.bar_label(drawn, [f"{ratio:.{2 if ratio < 2 else 1}f}×" for ratio in ratios], padding=4, fontweight="bold")
        axes.axvline(1, color="#dd6b20", linestyle="--", linewidth=1)
        axes.set_xlabel("Times as fast as the peer (dashed) in the same run; log scale")
        axes.set_xlim(0.1, 2 * max(ratios))
        axes.xaxis.set_major_formatter("{x:g}×")
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
        PICTURE.parent.mkdir(exist_ok=True)
        figure.savefig(PICTURE, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw()
