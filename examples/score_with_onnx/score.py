"""Scores each page by how close its embedding is to that of a topic, from -1 to 1."""

import os

import numpy as np
import onnxruntime
import pyarrow as pa
from huggingface_hub import hf_hub_download

import shardsmith


class Scorer:
    """Each job makes one, and calls it with every batch."""

    def __init__(self, model, topic, max_tokens=256):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", 1))  # the step's `threads`
        self.session = onnxruntime.InferenceSession(hf_hub_download(model, "onnx/model.onnx"), options)
        self.tokenizer, self.max_tokens = shardsmith.Tokenizer(model), max_tokens
        self.topic = self.embed(topic)

    def embed(self, text):
        """One text at a time needs no padding."""
        first, last = map(self.tokenizer.token_id, ("[CLS]", "[SEP]"))
        ids = np.array([[first, *self.tokenizer.encode(text)[: self.max_tokens - 2], last]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self.session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    def __call__(self, batch):
        scores = [self.embed(text or "") @ self.topic for text in batch["text"].to_pylist()]
        return batch.append_column("score", pa.array(scores, pa.float32()))
