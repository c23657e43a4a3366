"""The compiled word cache against the `tokenizers` library, with the tokenizer.json of BERT and of XLM-R.

Each case has two races, and compares the ids in both. The first is the encoder alone, on one core and with an empty
cache, over the mixed corpus once. The second is the whole workflow at `-j 2` against `engine: reference`, on that
corpus three times over, where a job may meet a document again.
"""

import hashlib
import time
from functools import partial
from pathlib import Path

import corpora
from harness import MB, Bench, Run, call, main, report, same, workflow

BATCH_DOCUMENTS = 256
COPIES = 3
ENGINES = {"ours": "auto", "library": "reference"}


def measure(side: str, model: Path, corpus: Path, out: Path) -> dict[str, float]:
    """Leaves a digest of the ids in `out`. Our time includes building the encoder from the loaded tokenizer."""
    from shardsmith.core.ragged import Ragged
    from shardsmith.tokenizers.huggingface import HuggingFace

    texts, tokenizer, digest = Ragged.from_strings(corpora.texts(corpus)), HuggingFace(model), hashlib.sha256()
    start = time.perf_counter()
    encoder = tokenizer.kernel() if side == "ours" else tokenizer
    firsts = range(0, len(texts), BATCH_DOCUMENTS)
    batches = [encoder.encode(texts.rows(first, min(first + BATCH_DOCUMENTS, len(texts)))) for first in firsts]
    seconds = time.perf_counter() - start
    for ids in batches:
        digest.update(ids.offsets.tobytes() + ids.values.tobytes())
    (out / "digest").write_text(digest.hexdigest())
    return {"seconds": seconds, "bytes": len(texts.values)}


def _same_digests(outs: dict[str, Path]) -> None:
    same("the ids", *((out / "digest").read_text() for out in outs.values()))


def _same_records(outs: dict[str, Path]) -> None:
    import shardsmith

    for out in outs.values():
        digests = (hashlib.sha256(record["tokens"]).digest() for record in shardsmith.open(out / "results"))
        (out / "digest").write_text(hashlib.sha256(b"".join(digests)).hexdigest())
    _same_digests(outs)


def _compare(bench: Bench, name: str, repository: str) -> None:
    from huggingface_hub import hf_hub_download

    model = Path(hf_hub_download(repository, "tokenizer.json"))
    once, repeated = bench.corpus("jsonl"), bench.corpus("jsonl", COPIES)

    def alone(side: str, out: Path) -> Run:
        return call(measure, side, model, once, out, cores=1)

    def whole(side: str, out: Path) -> Run:
        return workflow({"input": repeated, "tokenizer": model, "engine": ENGINES[side]}, out)

    runs = bench.race({side: partial(alone, side) for side in ENGINES}, _same_digests)
    ours, library = (run.result["bytes"] / MB / run.seconds for run in runs.values())
    report(f"{name}, the encoder alone from an empty cache, against tokenizers", ours, library, "MB/s")
    runs = bench.race({side: partial(whole, side) for side in ENGINES}, _same_records)
    what = f"{repeated.stat().st_size / MB:,.0f} MB of JSON Lines to {name}'s tokens"
    report(f"{what}, peak memory of any process", runs["ours"].peak, None, "MB", at_most=600)
    ours, library = (run.seconds for run in runs.values())
    report(f"{what}, against tokenizers", ours, library, "s", at_least=4, smaller_is_better=True)


def bert(bench: Bench) -> None:
    _compare(bench, "BERT", "google-bert/bert-base-uncased")


def xlmr(bench: Bench) -> None:
    _compare(bench, "XLM-R", "FacebookAI/xlm-roberta-base")


if __name__ == "__main__":
    main(__doc__, [bert, xlmr])
