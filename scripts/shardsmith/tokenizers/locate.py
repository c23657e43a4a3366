"""From what `tokenizer:` says to a model file. Cheap to import."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from shardsmith.errors import InputError
from shardsmith.files import fingerprint, sha256_of

MODEL_FILES = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "sentencepiece.model", "tokenizer.json")
"""What a folder or a hub repository is searched for, in this order."""
SIDE_FILES = ("tokenizer_config.json", "special_tokens_map.json")
"""They name the BOS, EOS and padding of a tokenizer.json. The first to name one wins."""

_NAME = r"\w[\w.-]*"
_HUB_FILE = re.compile(rf"({_NAME}/{_NAME})/(.+\.(?:model|json))", re.ASCII)
_HUB_REPOSITORY = re.compile(rf"({_NAME}(?:/{_NAME})?)(?<!\.model)(?<!\.json)()", re.ASCII)
_CURE = "Set `tokenizer` to a SentencePiece model, a tokenizer.json or a hub name such as google-t5/t5-small"


class OnHub(NamedTuple):
    repository: str
    file: str | None


def locate(name: str) -> Path | OnHub:
    path = Path(os.path.expanduser(name))
    if os.path.isdir(path):
        return model_in(path)
    if os.path.exists(path):
        return path
    if match := _HUB_REPOSITORY.fullmatch(name) or (
        None if os.path.exists(path.parts[0]) else _HUB_FILE.fullmatch(name)
    ):
        return OnHub(match[1], match[2] or None)
    raise InputError(name, f"no such file (from {os.getcwd()})", _CURE)


def model_in(folder: Path) -> Path:
    for name in MODEL_FILES:
        if (folder / name).is_file():
            return folder / name
    raise InputError(str(folder), f"holds none of {', '.join(MODEL_FILES)}", _CURE)


def is_json(path: Path) -> bool:
    """Tells a tokenizer.json from a SentencePiece model by its content."""
    try:
        with path.open("rb") as file:
            head = file.read(256)
    except OSError as error:
        raise InputError(str(path), f"cannot be read ({error.strerror})", "Check that you may read it") from None
    if head.startswith(b"version https://git-lfs.github.com/spec/"):
        raise InputError(str(path), "is a Git LFS pointer, not the model", "Fetch the model with `git lfs pull`")
    return re.match(rb'(?:\xef\xbb\xbf)?\s*\{\s*"', head) is not None


def files_of(path: Path) -> dict[str, Path]:
    """A model's files, by the names that they have in a data set. The model itself comes first."""
    if not is_json(path):
        return {"tokenizer.model": path}
    return {"tokenizer.json": path} | {
        name: path.parent / name for name in SIDE_FILES if (path.parent / name).is_file()
    }


def identity(path: Path) -> str:
    return fingerprint({name: sha256_of(file) for name, file in files_of(path).items()})
