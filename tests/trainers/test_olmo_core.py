"""The layout that OLMo-core 3.0 accepted."""

import gzip
import json
from glob import glob

import numpy as np
import pyarrow as pa
import pytest
from pretraining_cases import BPE, MODELS, call_in, init_and_run

import runs
import shardsmith
from shardsmith import ShardsmithError, Writer

TEMPLATE = (
    "{% for m in messages %}[{{ m.role }}]\n{{ m.content }}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}[assistant]\n{% endif %}"
)


def documents(folder, dtype="<u2"):
    """Yield the ids and the mask of each. Arrays and masks are paired by their order, and cut by the table."""
    paths, masks = (sorted(glob(f"{folder}/train/{name}/*.npy")) for name in ("olmo", "olmo-masks"))
    for path, mask_path in zip(paths, masks or [None] * len(paths), strict=True):
        ids = np.fromfile(path, dtype)
        mask = np.fromfile(mask_path, np.bool_) if mask_path else np.ones(len(ids), bool)
        assert len(mask) == len(ids)
        with gzip.open(path.replace(".npy", ".csv.gz"), "rt") as table:
            for start, end in (map(int, line.split(",")) for line in table):
                yield ids[start:end], mask[start:end]


def test_each_conversation_is_one_document_and_just_its_answers_are_labels(tmp_path):
    model = json.loads((MODELS / "byte-level.json").read_text())
    size = len({*model["model"]["vocab"].values(), *(token["id"] for token in model["added_tokens"])})
    model["added_tokens"].append({**model["added_tokens"][0], "id": size, "content": "<end>"})
    settings = {"eos_token": "<end>", "chat_template": TEMPLATE}
    runs.write(tmp_path / "model/tokenizer.json", json.dumps(model).encode())
    runs.write(tmp_path / "model/tokenizer_config.json", json.dumps(settings).encode())
    chats = np.reshape(runs.texts(120), (30, 4)).tolist()
    roles = ["user", "assistant"] * 2
    records = [{"messages": [{"role": r, "content": c} for r, c in zip(roles, own, strict=True)]} for own in chats]
    printed = init_and_run(tmp_path, "olmo-core", records, tokenizer="model", shard_size="10KB")

    assert len(glob(f"{tmp_path}/results/train/olmo/*.npy")) > 1
    decode = shardsmith.open(tmp_path / "results").tokenizer.decode
    for (ids, mask), chat in zip(documents(tmp_path / "results"), chats, strict=True):
        whole = "".join(f"[{role}]\n{text}<end>" for role, text in zip(roles, chat, strict=True))
        assert decode(ids, keep_special_tokens=True) == whole
        assert decode(ids[mask], keep_special_tokens=True) == f"{chat[1]}<end>{chat[3]}<end>"
    call = call_in(printed, "OLMo-core")
    assert "NumpyPackedFSLDatasetConfig" in call and 'label_mask_paths=["results/train/olmo-masks/*.npy"]' in call
    assert all(part in call for part in ("use_array_if_local=False", "generate_doc_lengths=True", "length=4096"))


def test_text_is_bare_ids(tmp_path):
    texts = runs.texts(50)
    call = call_in(init_and_run(tmp_path, "olmo-core", [{"text": text} for text in texts], tokenizer=BPE), "OLMo-core")
    assert [ids.tolist() for ids, _ in documents(tmp_path / "results")] == runs.library_ids(BPE, texts)
    assert "NumpyFSLDatasetConfig" in call and "DType.uint16" in call and "label_mask_paths" not in call


def masked(ids, masks):
    return pa.table(
        {"input_ids": pa.array(ids, pa.list_(pa.int32())), "loss_mask": pa.array(masks, pa.list_(pa.int8()))}
    )


def test_wide_ids_and_empty_records(tmp_path):
    with Writer(tmp_path, "olmo") as writer:
        writer.write(masked([[70_000, 1], [], [3], []], [[0, 1], [], [1], []]))
    found = [(ids.tolist(), mask.tolist()) for ids, mask in documents(tmp_path, "<u4")]
    assert found == [([70_000, 1], [False, True]), ([3], [True])]
    assert runs.ids(tmp_path, "loss_mask") == [[0, 1], [], [1], []] and len(shardsmith.open(tmp_path)) == 4


@pytest.mark.parametrize("masks", [[[1], [1, 1]], [[1, 2], [1]]])
def test_a_mask_that_does_not_fit_is_refused(masks, tmp_path):
    with pytest.raises(ShardsmithError, match="a 0 or a 1"), Writer(tmp_path, "olmo") as writer:
        writer.write(masked([[1, 2], [3]], masks))
