"""`dedup_lines` and `dedup_substrings`, on real articles.

substrings  the bytes that the step's passes cut from a slice, against those that a suffix array finds repeated.
growth      whole runs on one core, from JSON Lines to Arrow: 100 MB, and ten times that. Each tenth has other letters.

`substrings` needs pydivsufsort, of the extra `bench`.
"""

import json
import time
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import corpora
from harness import MB, Bench, Run, main, report, workflow

SLICE, TENTH = 10_000, 17_000
LENGTH = 500
STEPS = "dedup_lines", "dedup_substrings"
_PART = 2500
"""The articles in a part, where the passes are called without a workflow."""
_LETTERS = b"ghijklmopqsvwyz"
"""None of these is in an escape of JSON, or in the key `text`."""


def _articles(bench: Bench, count: int) -> list[str]:
    with corpora.news(bench.data).open("rb") as file:
        return [json.loads(line)["text"] for line in islice(file, bench.scaled(count))]


def _run(step: str, corpus: Path, out: Path, cores: int) -> Run:
    config = {"input": corpus, "tokenizer": "none", "columns": ["text"], "steps": [step], "formats": ["arrow"]}
    return workflow(config, out, cores, watch=True)


def _peak(run: Run) -> float:
    return max([run.peak, *run.watched.values()])


def _covered(size: int, starts: NDArray[Any], stops: NDArray[Any]) -> NDArray[np.bool_]:
    depth = np.zeros(size + 1, np.int32)
    np.add.at(depth, starts, 1)
    np.add.at(depth, stops, -1)
    return depth.cumsum(dtype=np.int32)[:-1] > 0


def _by_suffix_array(texts: list[bytes]) -> NDArray[np.bool_]:
    """Mark the bytes of every stretch of `LENGTH` within a document that also stands at an earlier place."""
    from pydivsufsort import divsufsort, kasai  # type: ignore[import-not-found, import-untyped, unused-ignore]

    content, ends = b"".join(texts), np.cumsum(list(map(len, texts)))
    suffixes = divsufsort(content)
    is_like_next = kasai(content, suffixes) >= LENGTH
    is_like_previous = np.roll(is_like_next, 1)
    is_shared = is_like_next | is_like_previous
    places, groups = suffixes[is_shared], np.cumsum(~is_like_previous[is_shared])
    is_within = places + LENGTH <= ends[ends.searchsorted(places, "right")]
    places, groups = places[is_within], groups[is_within]
    later = places[np.lexsort((places, groups))][np.diff(groups, prepend=0) == 0]
    return _covered(len(content), later, later + LENGTH)


def _by_anchors(texts: list[str], folder: Path) -> NDArray[np.bool_]:
    from shardsmith.core.ragged import Ragged
    from shardsmith.steps.dedup_substrings.step import DedupSubstrings

    step, matches = DedupSubstrings(LENGTH), folder / "matches"
    parts = [Ragged.from_strings(texts[start : start + _PART]) for start in range(0, len(texts), _PART)]
    indexes = [{suffix: folder / f"{number}.{suffix}" for suffix in step.suffixes} for number in range(len(parts))]
    for part, index in zip(parts, indexes, strict=True):
        step.index([part], index)
    step.match([index["keys"] for index in indexes], 0, 1, matches)
    cuts = [step.finder(number, indexes.__getitem__, [matches])(part).cuts for number, part in enumerate(parts)]
    return np.concatenate([_covered(len(part.values), *spans.T) for part, spans in zip(parts, cuts, strict=True)])


def substrings(bench: Bench) -> None:
    texts = _articles(bench, SLICE)
    start = time.process_time()
    ours = _by_anchors(texts, bench.scratch)
    middle = time.process_time()
    theirs = _by_suffix_array([text.encode() for text in texts])
    size, end = len(ours) / MB, time.process_time()
    what = f"share of the {theirs.sum():,} bytes that a suffix array removes from a slice of {size:.0f} MB"
    report(what, 100 * (ours & theirs).sum() / max(1, theirs.sum()), None, "%", at_least=99)
    report("bytes cut that are not repeated", int((ours & ~theirs).sum()), None, "bytes", at_most=0)
    what = "finding them in texts that are in memory, by processor time, against pydivsufsort"
    report(what, size / (middle - start), size / (end - middle), "MB/s")


def growth(bench: Bench) -> None:
    content = "".join(
        json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in _articles(bench, TENTH)
    ).encode()
    small, large = bench.scratch / "small.jsonl", bench.scratch / "large.jsonl"
    small.write_bytes(content)
    with large.open("wb") as file:
        for turn in range(10):
            file.write(content.translate(bytes.maketrans(_LETTERS, _LETTERS[turn:] + _LETTERS[:turn])))
    size = large.stat().st_size / MB
    for step in STEPS:
        runs = bench.race({corpus.stem: partial(_run, step, corpus, cores=1) for corpus in (small, large)})
        seconds = runs["large"].seconds
        report(f"{step}: a whole run on {size:,.0f} MB, on one core", size / seconds, None, "MB/s", at_least=50)
        report(f"{step}: its time, against a tenth of the input", seconds, runs["small"].seconds, "s", at_least=1 / 12)
        report(f"{step}: peak memory of any process", _peak(runs["large"]), None, "MB", at_most=600)


if __name__ == "__main__":
    main(__doc__, [substrings, growth])
