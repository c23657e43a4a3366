"""Chooses between a model's two files, by whether they number their tokens alike. Cheap to import."""

from pathlib import Path

from shardsmith.core.errors import InputError
from shardsmith.tokenizers import classes
from shardsmith.tokenizers.locate import (
    SENTENCEPIECE,
    ModelFiles,
    Rivals,
    is_json,
    renumbered_error,
    stored_name,
    with_side_files,
)
from shardsmith.tokenizers.side_files import SideFiles, read_object


def chosen(place: ModelFiles | Rivals) -> ModelFiles:
    """The SentencePiece file if it gives the ids that the model was trained on, and else the tokenizer.json."""
    if isinstance(place, ModelFiles):
        _refuse_renumbered(place)
        return place
    return with_side_files(place.sentencepiece if have_same_ids(*place) else place.json)


def _refuse_renumbered(model: ModelFiles) -> None:
    """The classes of XLM-R, mBART, Pegasus and their like shift the ids of their SentencePiece files."""
    if stored_name(model.path) == SENTENCEPIECE and classes.name_of(SideFiles(model.side_files)) in classes.RENUMBERS:
        raise renumbered_error(model.path)


def have_same_ids(sentencepiece: Path, json: Path) -> bool:
    """False also where the first file is no SentencePiece model, as Llama 3's tokenizer.model is not."""
    from google.protobuf.message import DecodeError

    from shardsmith.tokenizers.model_proto import ModelProto

    if is_json(sentencepiece):
        return False
    try:
        pieces = ModelProto.FromString(sentencepiece.read_bytes()).pieces
    except DecodeError:
        return False
    ids = _ids_in(json)
    return len(pieces) > 0 and all(ids.get(piece.piece) == id for id, piece in enumerate(pieces))


def _ids_in(path: Path) -> dict[str, int]:
    fields = read_object(path)
    try:
        vocab = fields["model"]["vocab"]
        ids = vocab if isinstance(vocab, dict) else {entry[0]: id for id, entry in enumerate(vocab)}
        return {token["content"]: token["id"] for token in fields.get("added_tokens") or ()} | ids
    except (LookupError, TypeError):
        cure = "Download it again, or set `tokenizer` to the SentencePiece file itself"
        raise InputError(str(path), "has no vocabulary that can be read", cure) from None
