"""Encoding with GPT-2's tokenizer.

encoder  one core, an empty cache, the whole corpus, against the `tokenizers` library and gigatoken. Every side starts
         from text in memory, in a process of its own. Our time includes building the encoder from the loaded
         tokenizer; the peers' times are those of their calls alone. The ids of every document are compared.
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
from pathlib import Path
from typing import Any

import numpy as np

import corpora
from harness import MB, PEERS, Bench, Run, call, main, report, run, same, workflow

BATCH_BYTES = 4 * MB
COPIES = 10
LIBRARY = "tokenizers"
GIGATOKEN = ["gigatoken, in batches", "gigatoken, in one call"]
DATATROVE = ["datatrove==0.10.1", "tokenizers<1", "orjson", "regex"]  # it calls what version 1 no longer has


def _model() -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("openai-community/gpt2", "tokenizer.json"))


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
    """Leaves a digest of each document's ids in `out`."""
    batches: list[Any] = list(_batches(corpus, float("inf") if side == GIGATOKEN[1] else BATCH_BYTES))
    size, seconds = sum(len(text.encode()) for batch in batches for text in batch), 0.0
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
        from shardsmith.tokenizers.huggingface import HuggingFace

        batches = [Ragged.from_arrow(pa.array(batch, pa.large_string())) for batch in batches]
        tokenizer = HuggingFace(model)
        start = time.perf_counter()
        encode = tokenizer.kernel().encode
        seconds = time.perf_counter() - start
    digests = []
    for batch in batches:
        start = time.perf_counter()
        rows: Any = encode(batch)
        seconds += time.perf_counter() - start
        for row in range(len(rows)):
            ids = np.from_dlpack(rows[row].ids_dlpack) if side == LIBRARY else rows[row]
            digests.append(hashlib.sha256(np.asarray(ids, np.uint32).data).hexdigest())
        del rows
    (out / "digests.json").write_text(json.dumps(digests))
    return {"seconds": seconds, "bytes": size}


def _same_documents(outs: dict[str, Path]) -> None:
    digests = {side: json.loads((out / "digests.json").read_text()) for side, out in outs.items()}
    expected = digests.pop(LIBRARY)
    for side, found in digests.items():
        differing = [row for row, pair in enumerate(zip(found, expected, strict=True)) if pair[0] != pair[1]]
        print(f"{side}: {len(differing):,} of {len(found):,} documents differ from the library's ids")
        if side == "ours":
            same("the documents whose ids are not the library's", differing, [])


def encoder(bench: Bench) -> None:
    model, corpus, peers = _model(), bench.corpus("jsonl"), [LIBRARY, *GIGATOKEN]

    def rival(side: str, out: Path) -> Run:
        return call(measure, side, model, corpus, out, cores=1)

    runs = bench.race({side: partial(rival, side) for side in ["ours", *peers]}, _same_documents)
    speeds = {side: measured.result["bytes"] / MB / measured.seconds for side, measured in runs.items()}
    best = max(peers, key=speeds.__getitem__)
    for side in peers:
        report(f"GPT-2, against {side}", speeds["ours"], speeds[side], "MB/s", at_least=1.5 if side == best else None)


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
    model, corpus, python = _model(), bench.corpus("jsonl"), _datatrove_python(bench.data)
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
    main(__doc__, [encoder, jsonl])
