"""The configs in examples/, as they stand."""

import json
import pickle
import shutil
import sys

import lmdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import sentencepiece
from layout_cases import png

import runs
import shardsmith
from runs import jsonl, texts, write

EXAMPLES = runs.ROOT / "examples"


def run_example(folder, name, *arguments):
    return runs.command(folder, [*runs.SHARDSMITH, str(EXAMPLES / name), "-j", "2", *arguments])


def images(count, seed):
    chance = np.random.default_rng(seed)
    return [{"image": png(n) + chance.bytes(3000 + n), "label": n % 7} for n in range(count)]


def test_images_to_lmdb(tmp_path):
    files = {"train-00000-of-00002": images(30, 0), "train-00001-of-00002": images(20, 1), "test-0": images(5, 2)}
    (tmp_path / "data").mkdir()
    for name, records in files.items():
        rows = [{**record, "image": {"bytes": record["image"], "path": "x.jpg"}} for record in records]
        pq.write_table(pa.Table.from_pylist(rows), tmp_path / f"data/{name}.parquet", row_group_size=10)
    run_example(tmp_path, "images_to_lmdb.yaml", "--config", "shard_size=50KB")
    for split, records in ("train", images(30, 0) + images(20, 1)), ("test", images(5, 2)):
        with (
            lmdb.open(str(tmp_path / "results" / split / "lmdb"), readonly=True, lock=False) as env,
            env.begin() as txn,
        ):
            values = [pickle.loads(txn.get(b"%d" % n)) for n in range(int(txn.get(b"num_samples")))]
        assert values == records and [type(value) for value in values[0].values()] == [bytes, int]


def test_a_folder_of_images_with_the_same_config(tmp_path):
    for number, record in enumerate(images(7, 0)):
        write(tmp_path / f"pictures/train/class-{record['label']}/{number}.jpg", record["image"])
    run_example(tmp_path, "images_to_lmdb.yaml", "--config", "input=pictures")
    data = shardsmith.open(tmp_path / "results", allow_pickle=True)
    assert list(data) == images(7, 0)
    assert data.manifest["classes"] == {"pictures": [f"class-{label}" for label in range(7)]}


def test_strings_to_litdata(tmp_path):
    strings = texts(1000, lines=1)
    write(tmp_path / "data/a.txt", "\n".join(strings).encode())
    run_example(tmp_path, "strings_to_litdata.yaml")
    assert list(shardsmith.open(tmp_path / "results", format="litdata")) == [{"text": text} for text in strings]


def test_bert_arrays_to_mds(tmp_path):
    chance, types = np.random.default_rng(0), {"input_ids": "int32"}
    types |= dict.fromkeys(["attention_mask", "token_type_ids", "special_tokens_mask"], "int8")
    arrays = {name: chance.integers(0, 100, (20, 64), type) for name, type in types.items()}
    table = pa.table({name: pa.FixedSizeListArray.from_arrays(own.ravel(), 64) for name, own in arrays.items()})
    write(tmp_path / "data/state.json", b"{}")
    with pa.ipc.new_stream(tmp_path / "data/data-00000-of-00001.arrow", table.schema) as writer:
        writer.write_table(table)
    run_example(tmp_path, "bert_arrays_to_mds.yaml")
    data = shardsmith.open(tmp_path / "results", format="mds")
    assert data.schema.names == list(arrays)
    for name, own in arrays.items():
        assert np.array_equal([record[name] for record in data], own) and data[0][name].dtype == own.dtype


def test_text_to_bert_rows(tmp_path):
    write(tmp_path / "data/a.jsonl", jsonl(texts(100)))
    done = run_example(tmp_path, "text_to_bert_rows.yaml")
    data = shardsmith.open(tmp_path / "results")
    ids, real, special = (
        np.stack([record[name] for record in data]) for name in ("input_ids", "attention_mask", "special_tokens_mask")
    )
    assert (ids.dtype, real.dtype, ids.shape[1]) == (np.int32, np.int8, 512)
    assert (ids == 101).sum() == (ids == 102).sum() == 100
    assert np.array_equal(real, ids != 0) and np.array_equal(special, np.isin(ids, [0, 101, 102]))
    assert data.manifest["splits"]["train"]["other"]["padding"] == (ids == 0).sum() and "padding" in done.text


def test_the_gpt2_recipe(tmp_path):
    shutil.copytree(EXAMPLES / "gpt2_recipe", tmp_path, dirs_exist_ok=True)
    config = tmp_path / "config.yaml"
    config.write_text(config.read_text().replace("50257", "450"))
    for number, text in enumerate(texts(100)):
        write(tmp_path / f"data/{number:03d}.txt", f"{text}\n".encode())
    runs.command(tmp_path, runs.SHARDSMITH)
    runs.command(tmp_path, [sys.executable, "hparams.py"])

    model = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "results/tokenizer/sp.model"))
    line_end, file_end = model.piece_to_id(["<|n|>", "<|endoftext|>"])
    expected = []
    for text in texts(100):
        expected += [id for line in text.split("\n") for id in (*model.encode(line), line_end)] + [file_end]
    arrays = [array for path in (tmp_path / "results/train/npz").iterdir() for array in np.load(path).values()]
    assert np.concatenate(arrays).tolist() == expected
    assert json.loads((tmp_path / "results/tokenizer/hparams.json").read_text())["n_vocab"] == len(model) == 450


def test_a_column_that_a_format_cannot_hold_is_refused_before_any_job(tmp_path, model):
    write(tmp_path / "a.jsonl", jsonl(texts(5)))
    rows = {"tokenizer": model, "sequence_length": 8, "columns": ["input_ids", "attention_mask"]}
    for config in {"tokenizer": "none"}, rows:
        done = runs.run(tmp_path, {"input": "a.jsonl", "formats": ["mds", "megatron"], **config}, ok=False)
        assert "megatron" in done.last_line and not (tmp_path / "results").exists()
