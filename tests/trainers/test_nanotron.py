"""The layout that nanotron's loader, and datatrove's beneath it, accepted."""

from pathlib import Path

import numpy as np
import sentencepiece
import yaml
from pretraining_cases import BPE, call_in, init_and_run

import runs


def test_the_index_has_the_end_of_each_document(tmp_path):
    texts = runs.texts(200)
    printed = init_and_run(tmp_path, "nanotron", [{"text": text} for text in texts], tokenizer=BPE, shard_size="20KB")
    dataset = yaml.safe_load(call_in(printed, "nanotron"))["dataset"]
    assert dataset == {
        "dataset_folder": "results/train/nanotron",
        "tokenizer_name": "results/tokenizer",
        "vocab_size": sentencepiece.SentencePieceProcessor(model_file=BPE).vocab_size(),
        "token_size_in_bytes": 2,
    }
    found, paths = [], sorted((tmp_path / dataset["dataset_folder"]).glob("*.ds"))
    for path in paths:
        ids, ends = np.fromfile(path, "<u2"), np.fromfile(f"{path}.index", "<u8")
        *documents, rest = np.split(ids, ends.astype(int))
        found += [document.tolist() for document in documents]
        # With a "|" in the first line, nanotron would refuse the call's tokenizer_name.
        assert not len(rest) and Path(f"{path}.metadata").read_text() == f"uint16\n{len(ids)}\n"
    expected = runs.library_ids(BPE, texts)
    assert len(paths) > 1 and found != expected and sorted(found) == sorted(expected)
