"""datatrove's filters, with their verdicts. The tests compare with this script too.

    datatrove_filters.py TEXTS.jsonl VERDICTS.json [--filters JSON] [--splitter DIR] [--processes N]

Each chain of filters gives a list of verdicts: [null, the text that is kept] or ["filter:rule", null].
The last line printed has the seconds that the filters took, without imports, loading spaCy, reading and writing.
"""

import argparse
import json
import sys
import time
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from datatrove.data import Document
from datatrove.pipeline import filters
from datatrove.utils import text as splitting
from datatrove.utils.word_tokenizers import load_word_tokenizer

KINDS = {
    "gopher_repetition": filters.GopherRepetitionFilter,
    "gopher_quality": filters.GopherQualityFilter,
    "c4": filters.C4QualityFilter,
    "fineweb_quality": filters.FineWebQualityFilter,
}
FINEWEB = {name: {"filter_no_terminal_punct": False} if name == "c4" else {} for name in KINDS}
CHAIN: dict[str, Any] = {}


def verdict(text: str) -> tuple[str | None, str | None]:
    document = Document(text, "")
    for name, step in CHAIN.items():
        if (result := step.filter(document)) is not True:
            return f"{name}:{result[1]}", None
    return None, document.text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("verdicts", type=Path)
    parser.add_argument("--filters", type=json.loads, default=[FINEWEB], help="chains, each as {filter: arguments}")
    parser.add_argument("--splitter", type=Path, help="the folder of the package whose word splitter replaces spaCy's")
    parser.add_argument("--processes", type=int, default=1)
    given = parser.parse_args()
    with given.texts.open("rb") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    if given.splitter:
        use_our_splitter(given.splitter)
    splitting.split_into_words("This loads spaCy.")
    verdicts, seconds = [], 0.0
    for chain in given.filters:
        CHAIN.clear()
        CHAIN.update({name: KINDS[name](**arguments) for name, arguments in chain.items()})
        with get_context("fork").Pool(given.processes) as pool:
            start = time.perf_counter()
            verdicts.append(pool.map(verdict, texts, chunksize=4))
            seconds += time.perf_counter() - start
    given.verdicts.write_text(json.dumps(verdicts))
    print(json.dumps({"seconds": seconds}))


def use_our_splitter(folder: Path) -> None:
    sys.path.append(str(folder))
    from shardsmith.steps.filters._rules import split

    theirs = load_word_tokenizer("eng")
    theirs.word_tokenize = lambda text: split(text)[0]
    theirs.span_tokenize = lambda text: [(0, 0)] * split(text)[1]  # C4 only counts them


if __name__ == "__main__":
    main()
