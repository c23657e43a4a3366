"""Writes a SentencePiece model as a tokenizer.json.

transformers can convert a model itself, but only into the shape of some known model, and so with other ids.
"""

import base64
import json
import math
from functools import lru_cache
from typing import Any

from google.protobuf.message import DecodeError

from shardsmith.tokenizers.json_file import entry
from shardsmith.tokenizers.model_proto import ModelProto, Piece, TrainerSpec
from shardsmith.tokenizers.side_files import AddedToken

SPACE = "\u2581"


@lru_cache(1)  # The fork server converts a model ahead of the job that saves it.
def tokenizer_json(serialized: bytes, added: tuple[AddedToken, ...] = (), legacy: bool = True) -> bytes | None:
    """None for a model that the format cannot express, such as one that ends each text with a space.

    `added` are the tokens of the files beside the model. With `legacy`, the text after one starts as a new text does.
    """
    try:
        model = ModelProto.FromString(serialized)
    except DecodeError:
        return None
    has_prefix = model.normalizer_spec.add_dummy_prefix
    is_known = model.trainer_spec.model_type in (TrainerSpec.UNIGRAM, TrainerSpec.BPE)
    if not is_known or (has_prefix and model.trainer_spec.treat_whitespace_as_suffix):
        return None
    for token in added:
        if token.id < len(model.pieces):
            model.pieces[token.id].piece = token.content
    pieces = [(piece.piece, piece.score, piece.type) for piece in model.pieces]
    unknown = next((id for id, piece in enumerate(pieces) if piece[2] == Piece.UNKNOWN), None)
    if unknown is None or not all(isinstance(name, str) and math.isfinite(score) for name, score, _ in pieces):
        return None
    symbols = {piece[0]: id for id, piece in enumerate(pieces) if piece[2] == Piece.USER_DEFINED}
    extra = [token._replace(normalized=not legacy) for token in added if token.content not in symbols]
    tokens = [*(AddedToken(id, symbol, False, normalized=True) for symbol, id in symbols.items()), *extra]
    normalizers = _normalizers(model.normalizer_spec, list(symbols), [own.content for own in extra if own.normalized])
    decoders = [_replace("String", SPACE, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    decoders += [{"type": "Strip", "content": " ", "start": 1, "stop": 0}] * has_prefix
    document = {
        "version": "1.0",
        "added_tokens": list(map(entry, sorted(tokens))),
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "decoder": {"type": "Sequence", "decoders": decoders},
        "model": _model(model.trainer_spec.model_type, pieces, unknown)
        | {"byte_fallback": model.trainer_spec.byte_fallback},
    }
    return json.dumps(document, ensure_ascii=False).encode()


def _replace(kind: str, pattern: str, content: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": {kind: pattern}, "content": content}


def _normalizers(spec: Any, symbols: list[str], added: list[str]) -> list[dict[str, Any]]:
    """A text that starts with one of `added` gets no space before it."""
    steps: list[dict[str, Any]] = []
    if table := spec.precompiled_charsmap:
        steps.append({"type": "Precompiled", "precompiled_charsmap": base64.b64encode(table).decode()})
    if spec.remove_extra_whitespaces:
        steps += [_replace("Regex", r"\A +| +\z", ""), _replace("Regex", " {2,}", " ")]
    steps.append(_replace("String", " ", SPACE))
    if spec.add_dummy_prefix:
        steps.append({"type": "Prepend", "prepend": SPACE})
        if symbols:  # The library normalises an added token too, and would then find it only after a space.
            steps.append(_replace("Regex", rf"\A{SPACE}(?=(?:{_any_of(symbols)})\z)", ""))
        if added:
            steps.append(_replace("Regex", rf"\A{SPACE}(?={_any_of(added)})", ""))
    return steps


def _any_of(tokens: list[str]) -> str:
    return "|".join("".join(rf"\x{{{ord(one):x}}}" for one in token) for token in tokens)


def _model(model_type: int, pieces: list[tuple[str, float, int]], unknown: int) -> dict[str, Any]:
    """Each piece is its text, its score and its type."""
    if model_type == TrainerSpec.UNIGRAM:
        return {"type": "Unigram", "unk_id": unknown, "vocab": [piece[:2] for piece in pieces]}
    # SentencePiece joins any two pieces that make a third, those that make the piece of the best score first.
    normal = dict.fromkeys(name for name, _, type in sorted(pieces, key=lambda own: -own[1]) if type == Piece.NORMAL)
    splits = ((name, at) for name in normal for at in range(1, len(name)) if name[at:] in normal)
    return {
        "type": "BPE",
        "unk_token": pieces[unknown][0],
        "fuse_unk": True,
        "vocab": {piece[0]: id for id, piece in enumerate(pieces)},
        "merges": [[name[:at], name[at:]] for name, at in splits if name[:at] in normal],
    }
