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
VOCAB, MERGES = "vocab.json", "merges.txt"
FAIRSEQ = "sentencepiece.bpe.model"
"""The name that fairseq's models use. They number the pieces in their own way."""
SENTENCEPIECE_FILES = (SENTENCEPIECE, "spiece.model", FAIRSEQ, "sentencepiece.model")
MODEL_FILES = (*SENTENCEPIECE_FILES, TEKKEN, RANKS, JSON, VOCAB)
"""What a folder or a hub repository is searched for, in this order."""
COMPANIONS = {RANKS: RANK_SETTINGS, VOCAB: MERGES}
"""These are no model without their second file."""
TOKENS_MAP = "special_tokens_map.json"
ROLE_FILES = (CONFIG, TOKENS_MAP)
"""They name a model's BOS, EOS and padding. The first to name one wins."""
TEMPLATE = "chat_template.jinja"
TOOL_TEMPLATE = "additional_chat_templates/tool_use.jinja"
"""transformers renders conversations that have tools with this one."""
MODEL_CONFIG = "config.json"
"""It tells the tokenizer's class where tokenizer_config.json does not. It is the model's, and is never saved."""
SIDE_FILES = (*ROLE_FILES, "added_tokens.json", TEMPLATE, TOOL_TEMPLATE)
ALL_FILES = (*MODEL_FILES, *SIDE_FILES, *COMPANIONS.values())

_NAME = r"\w[\w.-]*"
_HUB_FILE = re.compile(rf"({_NAME}/{_NAME})/(.+\.(?:model|json))", re.ASCII)
_HUB_REPOSITORY = re.compile(rf"({_NAME}(?:/{_NAME})?)(?<!\.model)(?<!\.json)()", re.ASCII)
_RANK_LINES = re.compile(rb"(?:[A-Za-z0-9+/]+=* \d+\r?\n){2}")
_TEKKEN_KEY = re.compile(rb'"config"\s*:\s*\{|"token_bytes"\s*:\s*"')
_CURE = "Set `tokenizer` to a SentencePiece model, a tokenizer.json or a hub name such as google-t5/t5-small"


class ModelFiles(NamedTuple):
    """The file that encodes, and those beside it that add tokens and say which is BOS, EOS and padding."""

    path: Path
    side_files: tuple[Path, ...] = ()

    def files(self) -> dict[str, Path]:
        """By the names that they have in a data set. The model itself comes first."""
        return {stored_name(self.path): self.path} | {side_name(file): file for file in self.side_files}


class Rivals(NamedTuple):
    """A folder with both a SentencePiece file and a tokenizer.json. Choosing takes parsing both, so it is put off."""

    sentencepiece: Path
    json: Path

    def files(self) -> dict[str, Path]:
        """All that the choice and its result depend on."""
        return {side_name(file): file for file in (*self, *_beside(self.json, SIDE_FILES), *model_config(self.json))}


class OnHub(NamedTuple):
    repository: str
    file: str | None


def locate(name: str) -> ModelFiles | Rivals | OnHub:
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


def in_folder(folder: Path) -> ModelFiles | Rivals:
    found = _models_in(folder) or _beside(folder / JSON, [RANKS])
    if not found:
        raise InputError(str(folder), f"holds none of {', '.join(MODEL_FILES)} with {MERGES}", _CURE)
    if found[0].name in SENTENCEPIECE_FILES and folder / JSON in found:
        return Rivals(found[0], folder / JSON)
    model = with_side_files(found[0])
    if model.path.name == FAIRSEQ and not names_class(folder / CONFIG):
        raise renumbered_error(model.path)
    return model


def renumbered_error(path: Path) -> InputError:
    return InputError(
        str(path),
        "has no tokenizer.json beside it, and models such as XLM-R are trained on other ids than this file's",
        "Put the model's tokenizer.json there, or set `tokenizer` to this file to use its own ids",
    )


def settled(folder: Path) -> ModelFiles:
    """The model in a folder that holds the `files` of one. There is nothing left to choose."""
    return with_side_files(next(iter(_models_in(folder)), folder / JSON))


def _models_in(folder: Path) -> list[Path]:
    found = _beside(folder / JSON, MODEL_FILES)
    return [path for path in found if path.with_name(COMPANIONS.get(path.name, path.name)).is_file()]


def named(path: Path) -> ModelFiles:
    """A file that is named outright. A SentencePiece model or a tekken.json then stands alone."""
    return ModelFiles(path) if stored_name(path) in (SENTENCEPIECE, TEKKEN) else with_side_files(path)


def rank_file(name: str) -> Path:
    """The file that the key `tiktoken` names."""
    path = Path(os.path.expanduser(name))
    if not os.path.isfile(path):
        raise InputError(name, f"no such file (from {os.getcwd()})", "Set `tiktoken` to a rank file on this machine")
    return path


def with_side_files(path: Path) -> ModelFiles:
    """A SentencePiece model or a tekken.json also takes the added tokens of a tokenizer.json."""
    kind = stored_name(path)
    if kind == RANKS:
        if not (path.name == RANKS and path.with_name(RANK_SETTINGS).is_file()):
            raise bare_file_error(path)
        return ModelFiles(path, (path.with_name(RANK_SETTINGS),))
    others = {JSON: [], VOCAB: [MERGES]}.get(kind, [JSON])
    files = [file for file in _beside(path, [*SIDE_FILES, *others]) if file != path]
    return ModelFiles(path, (*files, *model_config(path)))


def names_class(config: Path) -> bool:
    """Whether a tokenizer_config.json is there, and says which class of transformers the tokenizer has."""
    return config.is_file() and b'"tokenizer_class"' in _head(config, -1)


def model_config(path: Path) -> list[Path]:
    """The config.json beside a model's file, if it is needed to tell the class."""
    files = [] if names_class(path.with_name(CONFIG)) else _beside(path, [MODEL_CONFIG])
    return [file for file in files if b'"model_type"' in _head(file, 1 << 20)]


def _beside(path: Path, names: Iterable[str]) -> list[Path]:
    return [file for file in map(path.parent.joinpath, names) if file.is_file()]


def side_name(file: Path) -> str:
    """Return a side file's path from the model's folder."""
    return TOOL_TEMPLATE if file.match(TOOL_TEMPLATE) else file.name


def stored_name(path: Path) -> str:
    """Tell a model's kind by its content, and return the name that a data set gives to that kind."""
    if path.name == VOCAB and path.with_name(MERGES).is_file():
        return VOCAB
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


def identity(place: ModelFiles | Rivals) -> str:
    return fingerprint({name: sha256_of(file) for name, file in place.files().items()})
