"""Our own protobuf classes for a SentencePiece model, against the files that the library writes."""

import subprocess
import sys

import pytest
from kernel_models import serialized, train

from shardsmith.tokenizers.model_proto import ModelProto, TrainerSpec


def test_a_model_is_read_whole():
    content = train(300, model_type="bpe", character_coverage=0.98, pad_id=3, user_defined_symbols=["<a>"])
    model = ModelProto.FromString(content)
    model.DiscardUnknownFields()
    assert model.SerializeToString() == content
    spec = model.trainer_spec
    assert (spec.model_type, spec.pad_id, list(spec.user_defined_symbols)) == (TrainerSpec.BPE, 3, ["<a>"])
    assert spec.character_coverage == pytest.approx(0.98)


def test_the_generated_module_is_not_needed(tmp_path):
    """It refuses to load with a protobuf older than the one that made it."""
    (tmp_path / "model").write_bytes(serialized("bpe"))
    script = """
import sys
from pathlib import Path
sys.modules["sentencepiece.sentencepiece_model_pb2"] = None
from shardsmith import tokenizers
from shardsmith.tokenizers import training
from shardsmith.core.ragged import Ragged
tokenizers.load(Path("model")).kernel(4)
recipe = training.Recipe("bpe", 275)
training.count([Ragged.from_strings(["the ferry and the ferryman"])], recipe, Path("counts"))
training.train(Path("counts"), recipe)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
