"""Some benchmarks run to their end, through their own checks, on a tiny corpus. Their figures are not judged."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

import pytest
from sentencepiece import SentencePieceTrainer

import runs

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
SEPARATOR = "<|endoftext|>"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks run on Linux only")


@pytest.fixture(scope="module")
def data(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("data")
    source = Path(sysconfig.get_path("stdlib"), "argparse.py").read_text("utf-8")
    texts = [text.strip() for text in source.split("\n\n") if text.strip()]
    (folder / "corpus.txt").write_text("".join(f"{text}\n{SEPARATOR}\n" for text in texts), "utf-8")
    (folder / "corpus.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    with (folder / "bpe.model").open("wb") as model:
        options: dict[str, Any] = {
            "model_type": "bpe",
            "vocab_size": 500,
            "user_defined_symbols": [SEPARATOR],
            "minloglevel": 2,
        }
        SentencePieceTrainer.train(sentence_iterator=iter(source.splitlines()), model_writer=model, **options)
    return folder


@pytest.mark.parametrize(
    ("module", "case", "scale"),
    [
        ("encoder", "bpe", "1"),
        ("formats", "mds-workflow", "0.001"),
        ("workflow", "speed", "0.5"),
    ],
)
def test_case_reports_its_target_and_cleans_up(data: Path, module: str, case: str, scale: str) -> None:
    if case == "speed":
        runs.require(shutil.which("spm_encode"), "spm_encode")
    before = set(data.iterdir())
    command = [sys.executable, f"{BENCHMARKS / module}.py", case, f"--data={data}", f"--scale={scale}", "--repeat=1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search(r"ours .+, against .+, ratio .+, target .+: (met|MISSED)$", done.stdout)
    assert set(data.iterdir()) == before
