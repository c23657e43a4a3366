"""Whether a model's two files number their tokens alike."""

from pathlib import Path

from google.protobuf.message import DecodeError

from shardsmith.core.errors import InputError
from shardsmith.tokenizers.locate import is_json
from shardsmith.tokenizers.model_proto import ModelProto
from shardsmith.tokenizers.side_files import read_object


def have_same_ids(sentencepiece: Path, json: Path) -> bool:
    """False also where the first file is no SentencePiece model, as Llama 3's tokenizer.model is not."""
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
