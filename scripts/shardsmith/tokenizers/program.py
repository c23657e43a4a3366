"""The program `spm_encode` as an engine. It works by line."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.ragged import Ragged
from shardsmith.tokenizers.base import Tokenizer


def _program() -> str:
    if path := shutil.which("spm_encode"):
        return path
    raise ShardsmithError(
        "`engine: spm_encode` needs that program on the PATH. Install the package sentencepiece "
        "(Debian, conda-forge, Homebrew), or leave `engine` out."
    )


def version() -> str:
    return subprocess.run([_program(), "--version"], capture_output=True, text=True).stdout.strip()


def require_plain(tokenizer: Tokenizer) -> None:
    """The program knows a SentencePiece file and nothing beside it."""
    if tokenizer.library != "sentencepiece":
        raise ShardsmithError("`spm_encode` runs SentencePiece models only, and this is none. Leave `engine` out.")
    if getattr(tokenizer, "matches_added_tokens", False):
        raise ShardsmithError(
            "`spm_encode` cannot match the tokens that this model's folder adds. "
            "Leave `engine` out, or set `tokenizer` to the SentencePiece file itself."
        )


def encode_lines(blocks: Iterable[Ragged], model: Path, dtype: np.dtype[Any], scratch: Path) -> Iterator[Ragged]:
    """One run of the program for all blocks, through nameless files in `scratch`. No row may hold a line end."""
    command = [_program(), f"--model={model}", "--output_format=id"]
    with tempfile.TemporaryFile(dir=scratch) as text, tempfile.TemporaryFile(dir=scratch) as ids:
        sizes = []
        for lines in blocks:
            text.write(np.insert(lines.values, lines.offsets[1:], ord("\n")).data)
            sizes.append(len(lines))
        text.seek(0)
        result = subprocess.run(command, stdin=text, stdout=ids, stderr=subprocess.PIPE)
        if result.returncode:
            raise _failed(model, result.stderr.decode(errors="replace").strip() or f"status {result.returncode}")
        ids.seek(0)
        for size in sizes:
            numbers = np.fromstring(b"".join(islice(ids, size)).replace(b"\n", b" -1 "), np.int32, sep=" ")
            ends = np.flatnonzero(numbers < 0)
            if len(ends) != size:
                raise _failed(model, "it wrote fewer lines than it was given")
            yield Ragged(numbers[numbers >= 0].astype(dtype), np.append(0, ends - np.arange(size)))


def _failed(model: Path, why: str) -> ShardsmithError:
    return ShardsmithError(f"spm_encode failed with {model}: {why}. Leave `engine` out to use the library.")
