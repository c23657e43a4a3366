"""Runs the Python blocks of one page in order, in the environment that they need. test_blocks.py starts it.

A function here is named after its page. It gives the blocks the names that they take for granted, and checks what
they made. The blocks of any other page get only `shardsmith`.
"""

import ast
import importlib.util
import io
import json
import math
import sys
from glob import glob
from pathlib import Path

import numpy as np

ON_CPU = {"use_cpu": True, "bf16": False, "report_to": [], "save_strategy": "no"}
ON_CPU |= {"max_steps": 2, "per_device_train_batch_size": 1}


class Blocks:
    def __init__(self, blocks):
        self._blocks, self.values = blocks, []
        """Of each expression and assignment at the top of a block, also where a later one takes its name."""

    def run(self, **names):
        """Returns the names as the blocks leave them. A traceback gives the page's own lines."""
        names |= {"__name__": "__main__", "_note": lambda value: self.values.append(value) or value}
        for page, line, _, text in self._blocks:
            tree = ast.parse("\n" * line + text, page)
            for statement in tree.body:
                if isinstance(statement, (ast.Expr, ast.Assign)):
                    statement.value = ast.Call(ast.Name("_note", ast.Load()), [statement.value], [])
            exec(compile(ast.fix_missing_locations(tree), page, "exec"), names)
        return names

    def made(self, kind):
        found = [value for value in self.values if isinstance(value, kind)]
        assert found, f"No block made a {kind.__name__}."
        return found


def other_page(blocks, **names):
    import shardsmith

    return blocks.run(shardsmith=shardsmith, **names)


def readme(blocks):
    batch = blocks.run()["batch"]
    assert batch.shape == (32, 1024) and batch.any()


def tiny_model(vocab_size, **settings):
    """With a list of the lengths of the rows that it is given."""
    import transformers

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=vocab_size, **sizes, **settings))
    lengths = []
    model.model.embed_tokens.register_forward_hook(lambda _, given, __: lengths.append(given[0].shape[1]))
    return model, lengths


def check_training(blocks):
    from transformers.trainer_utils import TrainOutput

    assert all(own.global_step == 2 and 0 < own.training_loss < math.inf for own in blocks.made(TrainOutput))


def fine_tuning(blocks):
    import datasets
    import trl

    vocab_size = json.loads(Path("results/manifest.json").read_text())["tokenizer"]["vocab_size"]
    model, lengths = tiny_model(vocab_size, name_or_path="results/tokenizer")
    rows = other_page(blocks, datasets=datasets, trl=trl, model=model, on_cpu=ON_CPU)["rows"]
    check_training(blocks)
    assert sorted(lengths) == sorted(map(len, rows["input_ids"])) and max(lengths) > 1024, "A conversation was cut."


def pretraining(blocks):
    import transformers

    arguments = transformers.TrainingArguments("model", **ON_CPU)
    other_page(blocks, transformers=transformers, model=tiny_model(500)[0], arguments=arguments)
    check_training(blocks)


def formats(blocks):
    # The package's top-level module imports torchvision, so it is not run.
    streaming = sys.modules["streaming"] = importlib.util.module_from_spec(importlib.util.find_spec("streaming"))
    import datasets
    import lmdb
    import webdataset
    from streaming.base import StreamingDataset

    streaming.StreamingDataset = StreamingDataset
    [shard_path] = glob("unmerged/train/lmdb/*")
    blocks.run(
        datasets=datasets, lmdb=lmdb, streaming=streaming, webdataset=webdataset, glob=glob, shard_path=shard_path
    )
    count = json.loads(Path("results/manifest.json").read_text())["splits"]["train"]["documents"]
    assert count and all(int(env.begin().get(b"num_samples")) == count for env in blocks.made(lmdb.Environment))
    for kind in StreamingDataset, webdataset.WebDataset, datasets.Dataset:
        assert all(sum(1 for _ in reader) == count for reader in blocks.made(kind))


def reading(blocks):
    from torch.utils.data import DataLoader

    import shardsmith

    trained, batches = [], [(np.ones((4, 8), np.int32), np.arange(4))] * 3
    stream = shardsmith.open("results").stream(seed=0, batch_size=32)
    names = other_page(blocks, epochs=2, stream=stream, train=trained.append, batches=batches)
    assert sum(len(batch["tokens"]) for batch in trained) == len(names["data"]) > 32
    assert names["inputs"].shape == names["targets"].shape == (32, 1024)
    assert next(iter(blocks.made(DataLoader)[0]))["tokens"].shape == (32, 256)
    assert all(len(next(iter(own))["tokens"]) for own in blocks.made(type(stream)))
    assert [record["label"] for record in shardsmith.open("out")] == [0, 1, 2, 3] * 3


def records(blocks):
    import torch
    from PIL import Image

    def decode(records):
        return np.stack([Image.open(io.BytesIO(record["image"])) for record in records])

    loader = other_page(blocks, torch=torch, decode=decode)["loader"]
    assert [batch.shape for batch in loader] == [(32, 4, 4), (8, 4, 4)]


def s3(blocks):
    assert len(other_page(blocks)["batch"]["tokens"]) and any(Path("scratch/shards").iterdir())


def tokenizers(blocks):
    import transformers

    import shardsmith

    names = blocks.run()
    assert names["text"] == "Hello world." and len(names["rows"]) == 2
    assert shardsmith.Tokenizer("my-tokenizer").encode("Hello world.").tolist() == names["ids"].tolist()
    for theirs in blocks.made(transformers.PreTrainedTokenizerBase):
        assert theirs.encode("Hello world.", add_special_tokens=False) == names["ids"].tolist()


def training(blocks):
    names = blocks.run()
    ids = names["tokenizer"].encode("the value of the object")
    assert names["merges"] and len(ids) < 10 and names["tokenizer"].decode(ids) == "the value of the object"


def tutorial(blocks):
    import torch

    torch.set_num_threads(1)
    names = blocks.run()
    tokenizer = names["tokenizer"]
    assert names["loss_of"](names["held_out"]) < math.log(tokenizer.vocab_size) - 1, "The model has learnt nothing."
    assert tokenizer.decode(names["ids"]).startswith("This function returns") and "<p>" not in names["data"].decode(0)


if __name__ == "__main__":
    given = json.loads(Path(sys.argv[1]).read_text())
    globals().get(Path(given[0][0]).stem.lower().replace("-", "_"), other_page)(Blocks(given))
