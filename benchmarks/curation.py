"""Filters, near-duplicates and overlap, on news articles. datatrove is timed on a slice, with both cores.

filters  `fineweb` and GPT-2 on the real articles, against datatrove's filters alone; and how often the verdicts agree.
near     `dedup: near` and GPT-2 on the real articles and planted near-copies of a tenth of them, against datatrove's
         four stages. Recall and precision are against exact Jaccard similarity.
growth   three million documents of three sentences against a tenth of them; and one page with a million near-copies.
overlap  `decontaminate` with 100,000 items on the first large file, on one core.

`filters` and `near` need the peers: run `.ci/install-peers DIR`, and set SHARDSMITH_PEERS=DIR.
"""

import json
import random
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

import corpora
from harness import MB, PEERS, Bench, Run, datatrove_python, main, report, run, same, workflow

SLICE, MINHASH_SLICE = 600, 1200
"""The documents that datatrove gets."""


def _write(path: Path, texts: Iterable[str]) -> Path:
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
    return path


def _dropped(out: Path, reason: str) -> dict[int, int | None]:
    """The numbers of the dropped documents, each with that of its match."""
    from shardsmith.report import drops

    listed = drops.listed(out / "results", json.loads((out / "results/manifest.json").read_bytes()), reason, None)
    return {own.origin.number - 1: own.match and own.match.number - 1 for own in listed}


def _report_speed(what: str, ours: Run, size: int, peer: Run, peer_size: int, at_least: int) -> None:
    report(what, size / MB / ours.seconds, peer_size / MB / peer.seconds, "MB/s", at_least=at_least)
    report("peak memory of any process", ours.peak, None, "MB", at_most=600)


def filters(bench: Bench) -> None:
    import shardsmith

    corpus = bench.news()
    texts = corpora.texts(corpus)[:SLICE]
    head, verdicts = _write(bench.scratch / "head.jsonl", texts), bench.scratch / "verdicts.json"
    script: list[str | Path] = [datatrove_python(), PEERS / "datatrove_filters.py", head, verdicts, "--processes", "2"]
    runs = bench.race(
        {
            "ours": lambda out: workflow({"input": corpus, "tokenizer": corpora.gpt2(), "filters": ["fineweb"]}, out),
            "peer": lambda out: run(script),
        },
        inputs=[corpus],
    )
    what = f"fineweb and GPT-2 on {corpus.stat().st_size / MB:,.0f} MB, against datatrove's filters alone"
    _report_speed(what, runs["ours"], corpus.stat().st_size, runs["peer"], head.stat().st_size, 100)
    out = bench.scratch / "head"
    workflow({"input": head, "tokenizer": "none", "filters": ["fineweb"], "formats": ["parquet"]}, out)
    data, gone = shardsmith.open(out / "results"), set[int]()
    for reason in data.manifest["splits"]["train"]["dropped"]:
        gone.update(_dropped(out, reason))
    kept = iter(data)
    ours = [None if number in gone else next(kept)["text"] for number in range(len(texts))]

    def theirs() -> list[str | None]:
        return [text for _, text in json.loads(verdicts.read_bytes())[0]]

    agreed = np.mean([(own is None) == (other is None) for own, other in zip(ours, theirs(), strict=True)])
    report(f"the same verdict as datatrove, of {len(texts):,} documents", 100 * float(agreed), None, "%", at_least=97)
    run([*script, "--splitter", PEERS.parents[1] / "scripts"])
    agreed = np.mean([own == other for own, other in zip(ours, theirs(), strict=True)])
    report(
        "the same verdict and text, when datatrove has our word splitter", 100 * float(agreed), None, "%", at_least=100
    )


def _edited(text: str, chance: random.Random) -> str:
    """Change at least one word, and up to 4% of them."""
    words = text.split(" ")
    for _ in range(1 + int(chance.random() ** 2 * 0.04 * len(words))):
        words[chance.randrange(len(words))] = f"changed{chance.randrange(1000)}"
    return " ".join(words)


def _shingles(text: str) -> set[tuple[int, ...]]:
    from shardsmith.steps.words.words import of_text

    words = of_text(text).tolist()
    return set(zip(*(words[start:] for start in range(5)), strict=False)) or {tuple(words)}


def _jaccard(texts: list[str], first: int, second: int | None) -> float:
    one, other = _shingles(texts[first]), _shingles(texts[second or 0])
    return len(one & other) / len(one | other)


def _report_quality(texts: list[str], twins: dict[int, int], drops: dict[str, dict[int, int | None]]) -> None:
    near = drops["near_duplicate"]
    gone = near.keys() | drops["duplicate"].keys()
    close = [number in gone for number, twin in twins.items() if _jaccard(texts, number, twin) >= 0.9]
    report(
        f"planted copies that are dropped, of {len(close):,} at 0.9 or more",
        100 * float(np.mean(close)),
        None,
        "%",
        at_least=98,
    )
    wrong = [_jaccard(texts, number, twin) < 0.6 for number, twin in near.items()]
    report(f"drops below 0.6, of {len(wrong):,}", 100 * float(np.mean(wrong)), None, "%", at_most=0.1)


def near(bench: Bench) -> None:
    texts, chance = corpora.texts(bench.news()), random.Random(0)
    twins = dict(enumerate(range(0, len(texts), 10), len(texts)))
    texts += [_edited(texts[original], chance) for original in twins.values()]
    corpus, folder = _write(bench.scratch / "planted.jsonl", texts), bench.scratch / "slice"
    halves = [_write(folder / f"{start}.jsonl", texts[start:MINHASH_SLICE:2]) for start in range(2)]
    config = {"input": corpus, "tokenizer": corpora.gpt2(), "dedup": "near"}
    drops: dict[str, dict[int, int | None]] = {}
    runs = bench.race(
        {
            "ours": lambda out: workflow(config, out),
            "peer": lambda out: run([datatrove_python(), PEERS / "datatrove_minhash.py", folder, out]),
        },
        lambda outs: drops.update(
            {reason: _dropped(outs["ours"], reason) for reason in ("near_duplicate", "duplicate")}
        ),
        [corpus],
    )
    what = f"near dedup and GPT-2 on {corpus.stat().st_size / MB:,.0f} MB, against datatrove's four stages"
    _report_speed(
        what, runs["ours"], corpus.stat().st_size, runs["peer"], sum(own.stat().st_size for own in halves), 50
    )
    _report_quality(texts, twins, drops)


def _short(sentences: list[str], count: int) -> Iterator[str]:
    """Every tenth document is a near-copy of the one before it."""
    chance, text = random.Random(0), ""
    for number in range(count):
        yield (text := _edited(text, chance) if number % 10 == 9 else " ".join(chance.choices(sentences, k=3)))


def growth(bench: Bench) -> None:
    count, sentences = bench.scaled(300_000), corpora.sentences(bench.news())
    page = " ".join(sentences[:20])[:600]
    inputs = {
        "few": _write(bench.scratch / "few.jsonl", _short(sentences, count)),
        "many": _write(bench.scratch / "many.jsonl", _short(sentences, 10 * count)),
        "page": _write(bench.scratch / "page.jsonl", (f"{page} {number}" for number in range(bench.scaled(1_000_000)))),
    }
    config = {"tokenizer": corpora.gpt2(), "dedup": "near"}
    runs = bench.race(
        {name: partial(workflow, config | {"input": path}) for name, path in inputs.items()},
        lambda outs: same(
            "the copies of the page that are kept",
            len(_dropped(outs["page"], "near_duplicate")) + 1,
            bench.scaled(1_000_000),
        ),
    )
    report(
        f"{10 * count:,} documents, against a tenth", runs["many"].seconds, runs["few"].seconds, "s", at_least=1 / 12
    )
    report(
        f"peak memory of any process (a tenth: {runs['few'].peak:.0f} MB)", runs["many"].peak, None, "MB", at_most=600
    )
    what = f"a page with {bench.scaled(1_000_000):,} near-copies ({runs['page'].seconds:.1f} s), peak memory"
    report(what, runs["page"].peak, None, "MB", at_most=600)


def overlap(bench: Bench) -> None:
    (corpus,) = bench.large_news(1)
    with corpus.open("rb") as lines:
        texts = [json.loads(line)["text"] for line in islice(lines, 500)]
    chance, words = random.Random(0), " ".join(texts).split()
    made_up = (" ".join(chance.choices(words, k=chance.randint(8, 60))) for _ in range(bench.scaled(100_000) - 100))
    items = _write(bench.scratch / "items.jsonl", [*made_up, *(text[:300] for text in texts[:100])])
    config = {"input": corpus, "tokenizer": corpora.gpt2(), "decontaminate": items}
    runs = bench.race(
        {
            "ours": lambda out: workflow(config, out, cores=1),
            "without": lambda out: workflow(config | {"decontaminate": []}, out, cores=1),
        },
        lambda outs: same(
            "the planted items that are found", len(_dropped(outs["ours"], "contaminated").keys() & range(100)), 100
        ),
    )
    speed = corpus.stat().st_size / MB / runs["ours"].seconds
    report(f"{bench.scaled(100_000):,} items and GPT-2, the whole run on one core", speed, None, "MB/s", at_least=50)
    speed = corpus.stat().st_size / MB / (runs["ours"].seconds - runs["without"].seconds)
    report("by the time that it adds to the same run without it", speed, None, "MB/s", at_least=50)
    report("peak memory of any process", runs["ours"].peak, None, "MB", at_most=600)


if __name__ == "__main__":
    main(__doc__, [filters, near, growth, overlap])
