"""The compiled SentencePiece encoder against the library and gigatoken: one core, an empty cache, the whole corpus.

Every side starts from UTF-8 in memory, in a process of its own. Our time includes building the encoder from the model.
The peers' times are those of their calls alone. The ids of every document are compared with the library's.
"""

import hashlib
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import corpora
from harness import MB, Bench, Run, call, main, report, same

BATCH_BYTES = 4 * MB
LIBRARY = ["encode", "encode_as_numpy"]
GIGATOKEN = ["gigatoken, in batches", "gigatoken, in one call"]


def _batches(corpus: Path, size: float) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    held = 0
    for text in corpora.texts(corpus):
        batch.append(text.encode())
        held += len(batch[-1])
        if held >= size:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def _peer(side: str, model: Path) -> Callable[[list[bytes]], Any]:
    if side in GIGATOKEN:
        from gigatoken import Tokenizer

        return partial(Tokenizer.from_sentencepiece(str(model)).encode_batch, parallel=False)
    from sentencepiece import SentencePieceProcessor

    return partial(getattr(SentencePieceProcessor(model_file=str(model)), side), num_threads=1)


def measure(side: str, model: Path, corpus: Path) -> dict[str, Any]:
    """Return the time, and a digest of each document's ids."""
    import pyarrow as pa

    from shardsmith.core.ragged import Ragged
    from shardsmith.tokenizers.kernel import Kernel

    batches: list[Any] = list(_batches(corpus, float("inf") if side == GIGATOKEN[1] else BATCH_BYTES))
    size, seconds = sum(len(text) for batch in batches for text in batch), 0.0
    encode: Callable[[Any], Any]
    if side == "ours":
        batches = [Ragged.from_arrow(pa.array(batch, pa.large_string())) for batch in batches]
        start = time.perf_counter()
        encode = Kernel(model.read_bytes()).encode
        seconds = time.perf_counter() - start
    else:
        encode = _peer(side, model)
    digests = []
    for batch in batches:
        start = time.perf_counter()
        ids = encode(batch)
        seconds += time.perf_counter() - start
        digests += [hashlib.sha256(np.asarray(ids[row], np.uint32).data).hexdigest() for row in range(len(ids))]
        del ids
    return {"seconds": seconds, "bytes": size, "digests": digests}


def _check(name: str, runs: dict[str, Run]) -> None:
    digests = {side: run.result["digests"] for side, run in runs.items()}
    for side, found in digests.items():
        differing = [row for row, pair in enumerate(zip(found, digests["encode"], strict=True)) if pair[0] != pair[1]]
        if side not in GIGATOKEN:
            same(f"the documents whose ids are not those of `encode` ({side})", differing, [])
        if side not in LIBRARY:
            print(f"{name}, {side}: {len(differing):,} of {len(found):,} documents differ from the library's ids")


def _compare(bench: Bench, name: str, target: float, with_gigatoken: bool = False) -> None:
    model, corpus = bench.model(name), bench.corpus("jsonl")

    def rival(side: str, out: Path) -> Run:
        return call(measure, side, model, corpus, cores=1)

    sides = ["ours", *LIBRARY, *(GIGATOKEN if with_gigatoken else [])]
    runs = bench.race({side: partial(rival, side) for side in sides})
    _check(name, runs)
    speeds = {side: run.result["bytes"] / MB / run.seconds for side, run in runs.items()}
    best = max(LIBRARY, key=speeds.__getitem__)
    report(f"{name}, against the library's fastest call ({best})", speeds["ours"], speeds[best], "MB/s", target)
    if with_gigatoken:
        best = max(GIGATOKEN, key=speeds.__getitem__)
        report(f"{name}, against {best}", speeds["ours"], speeds[best], "MB/s", at_least=1)


def bpe(bench: Bench) -> None:
    _compare(bench, "bpe", 8)


def llama(bench: Bench) -> None:
    _compare(bench, "llama", 8, with_gigatoken=True)


def xlmr(bench: Bench) -> None:
    _compare(bench, "xlmr", 2)


if __name__ == "__main__":
    main(__doc__, [bpe, llama, xlmr])
