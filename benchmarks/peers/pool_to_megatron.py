"""A pool of two processes around the sentencepiece library, which feeds Megatron's IndexedDatasetBuilder.

    pool_to_megatron.py CORPUS.jsonl MODEL PREFIX

It has the shape of Megatron's preprocess_data.py. The workers start before Megatron is imported, and return arrays.
"""

import json
import multiprocessing
import sys
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor


@cache
def library(model: str) -> SentencePieceProcessor:
    return SentencePieceProcessor(model_file=model)


def encode(model: str, line: bytes) -> NDArray[np.uint16]:
    return np.array(library(model).encode(json.loads(line)["text"], add_eos=True), np.uint16)


def main(corpus: str, model: str, prefix: str) -> None:
    with open(corpus, "rb") as lines, multiprocessing.Pool(2) as pool:
        documents = pool.imap(partial(encode, model), lines, 32)
        from megatron.core.datasets import indexed_dataset  # type: ignore[import-not-found, unused-ignore]

        builder = indexed_dataset.IndexedDatasetBuilder(f"{prefix}.bin", np.uint16)
        for ids in documents:
            builder.add_document(ids, [len(ids)])
        builder.finalize(f"{prefix}.idx")


if __name__ == "__main__":
    main(*sys.argv[1:])
