"""From what `tokenizer:` says to a model's files. Cheap to import."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from shardsmith.core.errors import InputError
from shardsmith.core.files import fingerprint, sha256_of

SENTENCEPIECE, JSON, CONFIG = "tokenizer.model", "tokenizer.json", "tokenizer_config.json"
MODEL_FILES = (SENTENCEPIECE, "spiece.model", "sentencepiece.bpe.model", "sentencepiece.model", JSON)
"""What a folder or a hub repository is searched for, in this order."""
ROLE_FILES = (CONFIG, "special_tokens_map.json")
"""They name a model's BOS, EOS and padding. The first to name one wins."""
SIDE_FILES = (*ROLE_FILES, "added_tokens.json")

_NAME = r"\w[\w.-]*"
_HUB_FILE = re.compile(rf"({_NAME}/{_NAME})/(.+\.(?:model|json))", re.ASCII)
_HUB_REPOSITORY = re.compile(rf"({_NAME}(?:/{_NAME})?)(?<!\.model)(?<!\.json)()", re.ASCII)
_CURE = "Set `tokenizer` to a SentencePiece model, a tokenizer.json or a hub name such as google-t5/t5-small"


class Model(NamedTuple):
    """The file that encodes, and those beside it that add tokens and say which is BOS, EOS and padding."""

    path: Path
    side_files: tuple[Path, ...] = ()

    def files(self) -> dict[str, Path]:
        """By the names that they have in a data set. The model itself comes first."""
        return {JSON if is_json(self.path) else SENTENCEPIECE: self.path} | {
            file.name: file for file in self.side_files
        }


class Rivals(NamedTuple):
    """A folder with both a SentencePiece file and a tokenizer.json. Choosing takes parsing both, so it is put off."""

    sentencepiece: Path
    json: Path

    def files(self) -> dict[str, Path]:
        """All that the choice and its result depend on."""
        return {file.name: file for file in (*self, *_beside(self.json, SIDE_FILES))}


class OnHub(NamedTuple):
    repository: str
    file: str | None


def locate(name: str) -> Model | Rivals | OnHub:
    path = Path(os.path.expanduser(name))
    if os.path.isdir(path):
        return in_folder(path)
    if os.path.exists(path):
        return named(path)
    if match := _HUB_REPOSITORY.fullmatch(name) or (
        None if os.path.exists(path.parts[0]) else _HUB_FILE.fullmatch(name)
    ):
        return OnHub(match[1], match[2] or None)
    raise InputError(name, f"no such file (from {os.getcwd()})", _CURE)


def in_folder(folder: Path) -> Model | Rivals:
    found = _beside(folder / JSON, MODEL_FILES)
    if not found:
        raise InputError(str(folder), f"holds none of {', '.join(MODEL_FILES)}", _CURE)
    if len(found) > 1 and found[-1].name == JSON:
        return Rivals(found[0], found[-1])
    return with_side_files(found[0])


def settled(folder: Path) -> Model:
    """The model in a folder that holds the `files` of one. There is nothing left to choose."""
    return with_side_files(folder / (SENTENCEPIECE if (folder / SENTENCEPIECE).exists() else JSON))


def named(path: Path) -> Model:
    """A file that is named outright. A SentencePiece model then stands alone."""
    return with_side_files(path) if is_json(path) else Model(path)


def with_side_files(path: Path) -> Model:
    """A SentencePiece model also takes the added tokens of a tokenizer.json, which has its own within it."""
    names = ROLE_FILES if is_json(path) else (*SIDE_FILES, JSON)
    return Model(path, tuple(file for file in _beside(path, names) if file != path))


def _beside(path: Path, names: Iterable[str]) -> list[Path]:
    return [file for file in map(path.with_name, names) if file.is_file()]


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


def identity(place: Model | Rivals) -> str:
    return fingerprint({name: sha256_of(file) for name, file in place.files().items()})
