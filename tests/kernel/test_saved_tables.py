"""The files that the compiled encoders start from."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from kernel_models import SYMBOLS, lines, serialized
from sentencepiece import SentencePieceProcessor

from shardsmith.core.errors import InputError
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers import compiled
from shardsmith.tokenizers.bytelevel.kernel import Kernel as ByteLevelKernel
from shardsmith.tokenizers.bytelevel.model import Added, Model
from shardsmith.tokenizers.kernel import Kernel
from shardsmith.tokenizers.sentencepiece_version import VERSION

RANKS = {bytes([byte]): byte for byte in range(256)} | {b"ab": 256, b"abc": 257}


@pytest.fixture
def kernel() -> ByteLevelKernel:
    return ByteLevelKernel(Model.from_ranks(RANKS, "o200k", 259, [Added(b"<end>", 258)]), cache_bits=4)


@pytest.fixture
def saved(kernel: ByteLevelKernel, tmp_path: Path) -> Path:
    kernel.save(tmp_path / "tables")
    return tmp_path / "tables"


@pytest.mark.parametrize("name", ["bpe", "llama", "t5", "unigram-spaced-symbols"])
def test_a_saved_sentencepiece_model_gives_the_librarys_ids(name: str, tmp_path: Path) -> None:
    if VERSION < (0, 2, 2) and name not in ("bpe", "llama"):
        pytest.skip("this version of sentencepiece encodes unigram models itself")
    Kernel(serialized(name), 4).save(tmp_path / "tables")
    documents = [*lines()[:800], " ".join(SYMBOLS), "\ue000\ue000 x"]
    found = Kernel.load(tmp_path / "tables", 12).encode(Ragged.from_strings(documents))
    assert found.to_lists().to_pylist() == SentencePieceProcessor(model_proto=serialized(name)).encode(documents)


def test_loading_imports_no_tokenizer_library(saved: Path, tmp_path: Path) -> None:
    Kernel(serialized("bpe"), 4).save(tmp_path / "pieces")
    program = """
import sys
from pathlib import Path
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers import kernel
from shardsmith.tokenizers.bytelevel.kernel import Kernel

text = Ragged.from_strings(["abcd<end>"])
by_bytes, by_pieces = Kernel.load(Path(sys.argv[1])), kernel.Kernel.load(Path(sys.argv[2]))
print(by_bytes.encode(text).values.tolist(), len(by_pieces.encode(text)))
print(sys.modules.keys() & {"tokenizers", "tiktoken", "sentencepiece", "google.protobuf"})
"""
    printed = subprocess.check_output([sys.executable, "-c", program, saved, tmp_path / "pieces"], text=True)
    assert printed == "[257, 100, 258] 1\nset()\n"


def test_a_loaded_kernel_outlives_its_file(saved: Path) -> None:
    loaded = ByteLevelKernel.load(saved, cache_bits=4)
    Kernel(serialized("bpe"), 4).save(saved)
    assert loaded.encode(Ragged.from_strings(["abc"])).values.tolist() == [257]


def test_a_damaged_or_missing_file_is_refused(saved: Path) -> None:
    whole = saved.read_bytes()
    places = 0, 30, 400, 3000, len(whole) // 2, len(whole) - 1
    for place in places:
        for content in whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]:
            saved.write_bytes(content)
            with pytest.raises(InputError, match="Delete it"):
                ByteLevelKernel.load(saved)
    with pytest.raises(InputError, match="No such file"):
        ByteLevelKernel.load(saved.with_name("missing"))


def test_another_kind_or_version_is_refused(saved: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    with pytest.raises(InputError, match="of the byte-level tables"):
        Kernel.load(saved)
    written = compiled.FILE_VERSION
    monkeypatch.setattr(compiled, "FILE_VERSION", written + 1)
    with pytest.raises(InputError, match=f"it has version {written}"):
        ByteLevelKernel.load(saved)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"merges": np.array([[0, 1, 259]], np.uint32)}, "vocabulary lacks"),
        ({"tokens": Ragged(np.zeros(2, np.uint8), np.array([0, 3]))}, "outside the text"),
        ({"classes": bytes(100)}, "each code point"),
        ({"added": [[Added(b"", 0)]]}, "is empty"),
    ],
)
def test_tables_that_do_not_fit_together_are_refused(
    kernel: ByteLevelKernel, tmp_path: Path, change: dict, reason: str
) -> None:
    kernel.model = replace(kernel.model, **change)
    kernel.save(tmp_path / "tables")
    with pytest.raises(InputError, match=reason):
        ByteLevelKernel.load(tmp_path / "tables")
