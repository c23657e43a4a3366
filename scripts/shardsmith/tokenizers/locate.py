"""From what `tokenizer:` says to a model's files. Cheap to import."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from shardsmith.core.errors import InputError
from shardsmith.core.files import fingerprint, sha256_of
from shardsmith.tokenizers.rank_settings import bare_file_error

SENTENCEPIECE, JSON, CONFIG = "tokenizer.model", "tokenizer.json", "tokenizer_config.json"
TEKKEN, RANKS, RANK_SETTINGS = "tekken.json", "tokenizer.tiktoken", "tiktoken.json"
"""A data set stores a rank file with its settings beside it, so that it needs no config."""
SENTENCEPIECE_FILES = (SENTENCEPIECE, "spiece.model", "sentencepiece.bpe.model", "sentencepiece.model")
MODEL_FILES = (*SENTENCEPIECE_FILES, JSON, TEKKEN, RANKS)
"""What a folder or a hub repository is searched for, in this order."""
ROLE_FILES = (CONFIG, "special_tokens_map.json")
"""They name a model's BOS, EOS and padding. The first to name one wins."""
TEMPLATE = "chat_template.jinja"
MODEL_CONFIG = "config.json"
"""It tells the tokenizer's class where tokenizer_config.json does not. It is the model's, and is never saved."""
SIDE_FILES = (*ROLE_FILES, "added_tokens.json", TEMPLATE)
ALL_FILES = (*MODEL_FILES, *SIDE_FILES, RANK_SETTINGS)

_NAME = r"\w[\w.-]*"
_HUB_FILE = re.compile(rf"({_NAME}/{_NAME})/(.+\.(?:model|json))", re.ASCII)
_HUB_REPOSITORY = re.compile(rf"({_NAME}(?:/{_NAME})?)(?<!\.model)(?<!\.json)()", re.ASCII)
_RANK_LINES = re.compile(rb"(?:[A-Za-z0-9+/]+=* \d+\r?\n){2}")
_TEKKEN_KEY = re.compile(rb'"config"\s*:\s*\{|"token_bytes"\s*:\s*"')
_CURE = "Set `tokenizer` to a SentencePiece model, a tokenizer.json or a hub name such as google-t5/t5-small"


class Model(NamedTuple):
    """The file that encodes, and those beside it that add tokens and say which is BOS, EOS and padding."""

    path: Path
    side_files: tuple[Path, ...] = ()

    def files(self) -> dict[str, Path]:
        """By the names that they have in a data set. The model itself comes first."""
        return {stored_name(self.path): self.path} | {file.name: file for file in self.side_files}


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
    if folder / JSON in found[1:]:
        return Rivals(found[0], folder / JSON)
    return with_side_files(found[0])


def settled(folder: Path) -> Model:
    """The model in a folder that holds the `files` of one. There is nothing left to choose."""
    return with_side_files(next(iter(_beside(folder / JSON, MODEL_FILES)), folder / JSON))


def named(path: Path) -> Model:
    """A file that is named outright. A SentencePiece model then stands alone."""
    return Model(path) if stored_name(path) == SENTENCEPIECE else with_side_files(path)


def rank_file(name: str) -> Path:
    """The file that the key `tiktoken` names."""
    path = Path(os.path.expanduser(name))
    if not os.path.isfile(path):
        raise InputError(name, f"no such file (from {os.getcwd()})", "Set `tiktoken` to a rank file on this machine")
    return path


def with_side_files(path: Path) -> Model:
    """A SentencePiece model also takes the added tokens of a tokenizer.json, which has its own within it."""
    kind = stored_name(path)
    if kind == RANKS and not (path.name == RANKS and path.with_name(RANK_SETTINGS).is_file()):
        raise bare_file_error(path)
    names = {SENTENCEPIECE: (*SIDE_FILES, JSON), JSON: (*ROLE_FILES, TEMPLATE), TEKKEN: (), RANKS: (RANK_SETTINGS,)}[
        kind
    ]
    return Model(path, tuple(file for file in _beside(path, names) if file != path))


def _beside(path: Path, names: Iterable[str]) -> list[Path]:
    return [file for file in map(path.with_name, names) if file.is_file()]


def stored_name(path: Path) -> str:
    """Tell a model's kind by its content, and return the name that a data set gives to that kind."""
    if is_json(path):
        return TEKKEN if path.name == TEKKEN or _TEKKEN_KEY.search(_head(path, 1 << 18)) else JSON
    return RANKS if path.name == RANKS or _RANK_LINES.match(_head(path, 256)) else SENTENCEPIECE


def is_json(path: Path) -> bool:
    return re.match(rb'(?:\xef\xbb\xbf)?\s*\{\s*"', _head(path, 256)) is not None


def _head(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            head = file.read(size)
    except OSError as error:
        raise InputError(str(path), f"cannot be read ({error.strerror})", "Check that you may read it") from None
    if head.startswith(b"version https://git-lfs.github.com/spec/"):
        raise InputError(str(path), "is a Git LFS pointer, not the model", "Fetch the model with `git lfs pull`")
    return head


def identity(place: Model | Rivals) -> str:
    return fingerprint({name: sha256_of(file) for name, file in place.files().items()})
