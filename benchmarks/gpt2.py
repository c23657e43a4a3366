"""Encoding with GPT-2's tokenizer.

encoder  one core and the mixed corpus, against the `tokenizers` library and gigatoken. Every side starts from text in
         memory, in a process of its own, and encodes it twice: cold, with an empty cache, and then warm. Our cold time
         includes starting the encoder from its saved tables; the peers' times are those of their calls alone. The ids
         of every document are compared, in both passes.
english  the same on English prose.
jsonl    the whole workflow at `-j 2`, on the corpus as ten files of JSON Lines, against datatrove. That gets a
         virtual environment in the data folder.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import corpora
from harness import MB, PEERS, Bench, Run, call, main, report, run, same, workflow

BATCH_BYTES = 4 * MB
COPIES = 10
LIBRARY = "tokenizers"
GIGATOKEN = ["gigatoken, in batches", "gigatoken, in one call"]
DATATROVE = ["datatrove==0.10.1", "tokenizers<1", "orjson", "regex"]  # it calls what version 1 no longer has


def _batches(corpus: Path, size: float) -> Iterator[list[str]]:
    batch: list[str] = []
    held = 0
    for text in corpora.texts(corpus):
        batch.append(text)
        held += len(text.encode())
        if held >= size:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def measure(side: str, model: Path, corpus: Path, out: Path) -> dict[str, float]:
    """Leaves a digest of each document's ids in `out`, for both passes."""
    batches: list[Any] = list(_batches(corpus, float("inf") if side == GIGATOKEN[1] else BATCH_BYTES))
    size, seconds = sum(len(text.encode()) for batch in batches for text in batch), {"cold": 0.0, "warm": 0.0}
    encode: Callable[[Any], Any]
    if side == LIBRARY:
        import tokenizers

        tokenizers.set_max_threads(1)
        library = tokenizers.Tokenizer.from_file(model).compile()
        encode = partial(library.encode_batch, add_special_tokens=False, encode_special_tokens=True)
    elif side in GIGATOKEN:
        import gigatoken

        batches = [list(map(str.encode, batch)) for batch in batches]
        encode = partial(gigatoken.Tokenizer.from_json(model.read_bytes()).encode_batch, parallel=False)
    else:
        import pyarrow as pa

        from shardsmith.core.ragged import Ragged
        from shardsmith.tokenizers.bytelevel.kernel import Kernel
        from shardsmith.tokenizers.huggingface import HuggingFace

        batches = [Ragged.from_arrow(pa.array(batch, pa.large_string())) for batch in batches]
        kernel = HuggingFace(model).kernel()
        assert isinstance(kernel, Kernel)
        kernel.save(out / "tables")
        start = time.perf_counter()
        encode = Kernel.load(out / "tables").encode
        seconds["cold"] = time.perf_counter() - start
    digests = []
    for state, batch in product(seconds, batches):
        start = time.perf_counter()
        rows: Any = encode(batch)
        seconds[state] += time.perf_counter() - start
        for row in range(len(rows)):
            ids = np.from_dlpack(rows[row].ids_dlpack) if side == LIBRARY else rows[row]
            digests.append(hashlib.sha256(np.asarray(ids, np.uint32).data).hexdigest())
        del rows
    (out / "digests.json").write_text(json.dumps(digests))
    return {"seconds": seconds["cold"], "bytes": size, **seconds}


def _same_documents(outs: dict[str, Path]) -> None:
    digests = {side: json.loads((out / "digests.json").read_text()) for side, out in outs.items()}
    expected = digests.pop(LIBRARY)
    for side, found in digests.items():
        differing = [row for row, pair in enumerate(zip(found, expected, strict=True)) if pair[0] != pair[1]]
        print(f"{side}: {len(differing):,} of {len(found):,} documents differ from the library's ids")
        if side == "ours":
            same("the documents whose ids are not the library's", differing, [])


def _race_encoders(bench: Bench, corpus: Path, text: str, warm_target: float) -> None:
    model, sides = corpora.gpt2(), ["ours", LIBRARY, *GIGATOKEN]
    results: dict[str, list[dict[str, float]]] = {side: [] for side in sides}

    def rival(side: str, out: Path) -> Run:
        measured = call(measure, side, model, corpus, out, cores=1)
        results[side].append(measured.result)
        return measured

    bench.race({side: partial(rival, side) for side in sides}, _same_documents)
    for state, target in ("cold", 1), ("warm", warm_target):
        speeds = {side: median(one["bytes"] / MB / one[state] for one in results[side]) for side in sides}
        for side, at_least in (LIBRARY, None), (max(GIGATOKEN, key=speeds.__getitem__), target):
            report(f"GPT-2, {text}, {state}, against {side}", speeds["ours"], speeds[side], "MB/s", at_least)


def encoder(bench: Bench) -> None:
    _race_encoders(bench, bench.corpus("jsonl"), "mixed text", warm_target=1)


def english(bench: Bench) -> None:
    corpus = bench.scratch / "prose.jsonl"
    corpora.repeat(corpora.prose(bench.data), corpus, bench.scale, copies=1)
    _race_encoders(bench, corpus, "English", warm_target=1.5)


def _datatrove_python(data: Path) -> Path:
    folder, recipe = data / "datatrove", " ".join(DATATROVE)
    python, stamp = folder / "bin/python", folder / "complete"
    if not stamp.exists() or stamp.read_text() != recipe:
        print(f"Installing datatrove in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "--disable-pip-version-check", *DATATROVE], check=True)
        stamp.write_text(recipe)
    return python


def _same_ids(outs: dict[str, Path]) -> None:
    import shardsmith

    ours, theirs = hashlib.sha256(), hashlib.sha256()
    for record in shardsmith.open(outs["ours"] / "results"):
        ours.update(record["tokens"].astype("<u2"))
    for path in sorted((outs["peer"] / "tokens").glob("*.ds")):
        theirs.update(path.read_bytes())
    same("the ids", ours.hexdigest(), theirs.hexdigest())


def jsonl(bench: Bench) -> None:
    """The input is several files, since datatrove cannot share one among its workers."""
    model, corpus, python = corpora.gpt2(), bench.corpus("jsonl"), _datatrove_python(bench.data)
    folder = bench.scratch / "input"
    folder.mkdir()
    for copy in range(COPIES):
        shutil.copyfile(corpus, folder / f"{copy:02}.jsonl")
    runs = bench.race(
        {
            "ours": lambda out: workflow({"input": folder, "tokenizer": model}, out),
            "peer": lambda out: run([python, PEERS / "datatrove_tokenize.py", folder, model, out]),
        },
        _same_ids,
    )
    what = f"{COPIES * corpus.stat().st_size / MB:,.0f} MB of JSON Lines to GPT-2's tokens, against datatrove"
    report(what, runs["ours"].seconds, runs["peer"].seconds, "s", at_least=3, smaller_is_better=True)


if __name__ == "__main__":
    main(__doc__, [encoder, english, jsonl])
