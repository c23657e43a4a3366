"""Encode and decode in Python, with the ids that the workflow gives."""

from __future__ import annotations

import os
import reprlib
import tempfile
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from shardsmith import tokenizers
from shardsmith.core.errors import InputError, ShardsmithError
from shardsmith.core.ragged import Ragged
from shardsmith.dataset import manifest
from shardsmith.dataset.reading.snapshot import written_again
from shardsmith.storage.base import Damaged, Storage, described
from shardsmith.storage.locations import at
from shardsmith.tokenizers import export, locate, ranks
from shardsmith.tokenizers.base import Encoder, Unsupported
from shardsmith.tokenizers.checked import Checked, Mismatch
from shardsmith.tokenizers.choice import chosen
from shardsmith.tokenizers.rank_settings import Settings

FOLDER = "tokenizer"


class Tokenizer:
    """The tokenizer of a data set, local or on S3, or whatever the config key `tokenizer` can name.

    With `parse_special_tokens`, a special token's spelling in a text becomes that token. The default is the data
    set's own setting, or else False. It is safe to pickle, and to share among threads.
    It has the attributes `vocab_size`, `bos_id`, `eos_id` and `pad_id`.
    """

    vocab_size: int
    bos_id: int | None
    eos_id: int | None
    pad_id: int | None
    """For a data set, these are the ids that it was written with, or else the model's own."""

    def __init__(
        self, source: str | os.PathLike[str] | Mapping[str, Any], *, parse_special_tokens: bool | None = None
    ) -> None:
        if isinstance(source, Mapping):
            self.__setstate__((_rank_files(**source), bool(parse_special_tokens), {}))
            return
        name = os.fspath(source)
        if "://" in name or _is_data_set(name):
            storage = at(name)
            self._open_data_set(storage, manifest.read(storage), parse_special_tokens)
        else:
            self._open_model(_model_for(name), bool(parse_special_tokens), {})

    @classmethod
    def from_data_set(
        cls, storage: Storage, content: Mapping[str, Any], *, parse_special_tokens: bool | None = None
    ) -> Self:
        """For a reader that has the manifest already. Files that are no longer the manifest's are an error."""
        self = cls.__new__(cls)
        self._open_data_set(storage, content, parse_special_tokens)
        return self

    @classmethod
    def from_bpe(
        cls,
        vocab: Mapping[int, bytes],
        merges: Iterable[tuple[bytes, bytes]],
        special_tokens: Iterable[str] | None = (),
        *,
        parse_special_tokens: bool = True,
    ) -> Self:
        """Byte-level BPE from what `train_bpe` returns. Special tokens that `vocab` lacks get the next ids."""
        from shardsmith.tokenizers.training.bytelevel.serialising import checked_json
        from shardsmith.tokenizers.training.folder import write_folder

        if isinstance(special_tokens, str):
            raise ShardsmithError(f"`special_tokens` is one string. Give a list: [{special_tokens!r}].")
        model = checked_json(vocab, list(merges), list(dict.fromkeys(special_tokens or ())))
        self = cls.__new__(cls)
        with tempfile.TemporaryDirectory() as folder:
            write_folder(Path(folder), model, {})
            self._open_model(locate.settled(Path(folder)), parse_special_tokens, {})
        return self

    def _open_data_set(self, storage: Storage, content: Mapping[str, Any], parse_special_tokens: bool | None) -> None:
        if not (facts := content.get("tokenizer")):
            raise ShardsmithError(f"{storage.location}: was written without a tokenizer. Name a model instead.")
        files = {}
        for path, sha256 in manifest.tokenizer_files(content).items():
            folder, _, name = path.partition("/")
            if folder == FOLDER and name in locate.ALL_FILES:
                try:
                    files[name] = storage.read(path)
                except FileNotFoundError:
                    raise Damaged(storage.name(path), "missing") from None
                if described(path, files[name])["sha256"] != sha256:
                    raise _changed(storage, path, content)
        if parse_special_tokens is None:
            parse_special_tokens = bool(content["config"].get("parse_special_tokens"))
        self.__setstate__((files, parse_special_tokens, facts.get("added") or {}))

    def _open_model(
        self, model: locate.ModelFiles, parse_special_tokens: bool, added: Mapping[str, int | None]
    ) -> None:
        """`added` has the ids that a data set puts around its lines and documents."""
        self._model = tokenizers.load(model, parse_special_tokens)
        self._files = {name: path.read_bytes() for name, path in model.files().items()}
        self._parse_special_tokens, self._added = parse_special_tokens, dict(added)
        self._encoder: Encoder | None = None
        self._lock = threading.Lock()
        self.vocab_size = self._model.vocab_size
        ids = self._model.own_ids() | {role: id for role, id in added.items() if id is not None}
        self.bos_id, self.eos_id, self.pad_id = ids["bos"], ids["eos"], ids["pad"]

    def __getstate__(self) -> tuple[dict[str, bytes], bool, dict[str, int | None]]:
        return self._files, self._parse_special_tokens, self._added

    def __setstate__(self, state: tuple[dict[str, bytes], bool, dict[str, int | None]]) -> None:
        files, parse_special_tokens, added = state
        with _on_disk(files) as model:
            self._open_model(model, parse_special_tokens, added)

    def __repr__(self) -> str:
        return f"<shardsmith.Tokenizer: {self.vocab_size:,} tokens, by {self._model.library}>"

    def token_id(self, token: str) -> int | None:
        """The id of a token, or None if the vocabulary lacks it."""
        return self._model.token_id(token)

    def encode(self, text: str) -> NDArray[Any]:
        """The ids of a text, without BOS or EOS."""
        if not isinstance(text, str):
            raise TypeError(f"`encode` takes one string, not {reprlib.repr(text)}. For several, use `encode_batch`.")
        return self.encode_batch([text])[0]

    def encode_batch(self, texts: Iterable[str]) -> list[NDArray[Any]]:
        """The ids of each text, without BOS or EOS."""
        rows, newline = _ragged(texts), self._added.get("newline")
        if newline is None:
            ids = self._encode(rows)
        else:
            lines, bounds = rows.lines()
            is_ended, is_filled = np.ones(len(lines), bool), np.diff(rows.offsets) > 0
            is_ended[bounds[1:][is_filled] - 1] = rows.values[rows.offsets[1:][is_filled] - 1] == ord("\n")
            ids = self._encode(lines).framed(None, is_ended, newline, is_ended)
            ids = Ragged(ids.values, ids.offsets[bounds])
        return np.split(ids.values.copy(), ids.offsets[1:-1]) if len(ids) else []

    def _encode(self, texts: Ragged) -> Ragged:
        with self._lock:  # The compiled encoder has one cache and one set of buffers.
            if self._encoder is None:
                try:
                    self._encoder = Checked(self._model.kernel(), self._model)
                except Unsupported:
                    self._encoder = self._model
            try:
                return self._encoder.encode(texts)
            except Mismatch:
                self._encoder = self._model
                message = f"The compiled encoder differed from {self._model.library}, now used instead. Report this."
                warnings.warn(message, RuntimeWarning, stacklevel=3)
                return self._model.encode(texts)

    def decode(self, ids: ArrayLike, *, keep_special_tokens: bool | None = None) -> str:
        """The text of a row of ids. BOS, EOS and padding are kept only if asked, or with `parse_special_tokens`."""
        row = np.asarray(ids.cpu() if hasattr(ids, "cpu") else ids)  # A model's output may be on a GPU.
        if row.ndim != 1 or (len(row) and row.dtype.kind not in "iu"):
            raise TypeError(f"`decode` takes one row of whole numbers, not {reprlib.repr(ids)}.")
        if len(outside := row[(row < 0) | (row >= self.vocab_size)]):
            raise ShardsmithError(
                f"The id {outside[0]} is outside the vocabulary, whose ids are 0 to {self.vocab_size - 1:,}. "
                "Remove it, or use the tokenizer that made it."
            )
        keep = self._parse_special_tokens if keep_special_tokens is None else keep_special_tokens
        return tokenizers.decode(self._model, row.astype(np.int64), self._added, keep)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model's files into a folder, for `Tokenizer`, the config key `tokenizer` and transformers."""
        target = Path(folder).expanduser()
        if "://" in os.fspath(folder):
            raise ShardsmithError(f"{folder}: a tokenizer is saved to a local folder. Name one, and upload it.")
        with _on_disk(self._files) as model:
            saved = export.files(model).items()
            files = {name: file if isinstance(file, bytes) else file.read_bytes() for name, file in saved}
        for name in locate.ALL_FILES:
            if name not in (*files, locate.VOCAB, locate.MERGES) and (target / name).exists():
                problem = "would be taken for a part of this tokenizer"
                raise InputError(str(target / name), problem, "Remove it, or save to another folder")
        try:
            for name, content in files.items():
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                draft = target / f".{Path(name).name}.{os.getpid()}"
                draft.write_bytes(content)
                draft.replace(target / name)  # A link into the hub client's cache is replaced, not written through.
        except OSError as error:
            raise InputError(str(target), f"cannot be written ({error.strerror})", "Name another folder") from None


@contextmanager
def _on_disk(files: Mapping[str, bytes]) -> Iterator[locate.ModelFiles]:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(content)
        yield locate.settled(Path(folder))


def _is_data_set(name: str) -> bool:
    """A model's folder may have a manifest.json of someone else's."""
    folder = Path(name).expanduser()
    return (folder / manifest.NAME).is_file() and not any((folder / file).exists() for file in locate.MODEL_FILES)


def _model_for(name: str) -> locate.ModelFiles:
    folder = Path(name).expanduser()
    if (folder / FOLDER).is_dir() and not any((folder / file).exists() for file in locate.MODEL_FILES):
        name = str(folder / FOLDER)  # The target `tokenizer` writes an output without a manifest.
    place = locate.locate(name)
    if isinstance(place, locate.OnHub):
        from shardsmith.tokenizers import hub

        return hub.fetch(place).model
    return chosen(place)


def _rank_files(tiktoken: str | os.PathLike[str] | None = None, **keys: Any) -> dict[str, bytes]:
    """The files that a data set would hold for this value of the config key `tokenizer`."""
    if tiktoken is None:
        raise ShardsmithError("A mapping names a rank file under `tiktoken`. Add that key, or give a path.")
    try:
        settings = Settings.checked(**keys)
    except ValueError as error:
        raise ShardsmithError(f"{tiktoken}: {error}.") from None
    path = locate.rank_file(os.fspath(tiktoken))
    settings = settings.with_bos_of(path)
    ranks.read_ranks(path, settings)  # so that an error names the user's file, and not a temporary copy
    if warning := settings.warning_for(path):
        warnings.warn(warning, stacklevel=3)
    return {locate.RANKS: path.read_bytes(), locate.RANK_SETTINGS: settings.to_json()}


def _changed(storage: Storage, path: str, content: Mapping[str, Any]) -> ShardsmithError:
    if manifest.read(storage) != content:
        return written_again(storage.location)
    return Damaged(storage.name(path), "changed since it was written")


def _ragged(texts: Iterable[str]) -> Ragged:
    if isinstance(texts, str | bytes):
        raise TypeError("`encode_batch` takes several strings. For one, use `encode`.")
    texts = list(texts)
    if not all(issubclass(kind, str) for kind in set(map(type, texts))):
        other = next(text for text in texts if not isinstance(text, str))
        raise TypeError(f"Only strings can be encoded, not {reprlib.repr(other)}.")
    try:
        return Ragged.from_arrow(pa.array(texts, pa.large_string()))
    except UnicodeEncodeError as error:
        raise ShardsmithError(
            f"The text {reprlib.repr(error.object)} has a lone surrogate at {error.start}, which is no character. "
            "Remove it, or decode the bytes with errors='replace'."
        ) from None
