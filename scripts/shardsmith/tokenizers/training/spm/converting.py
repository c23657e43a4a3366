"""Writes a trained SentencePiece model as a tokenizer.json.

transformers can convert a model itself, but only into the shape of some known model, and so with other ids.
"""

import base64
import json
from typing import Any

from shardsmith.tokenizers.model_proto import ModelProto, Piece, TrainerSpec

SPACE = "\u2581"


def tokenizer_json(serialized: bytes) -> bytes | None:
    """None for a model that ends each text with a space, which the format cannot say."""
    model = ModelProto.FromString(serialized)
    has_prefix = model.normalizer_spec.add_dummy_prefix
    if has_prefix and model.trainer_spec.treat_whitespace_as_suffix:
        return None
    symbols = {piece.piece: id for id, piece in enumerate(model.pieces) if piece.type == Piece.USER_DEFINED}
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": True, "special": False}
    decoders = [_replace("String", SPACE, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    decoders += [{"type": "Strip", "content": " ", "start": 1, "stop": 0}] * has_prefix
    document = {
        "version": "1.0",
        "added_tokens": [{"id": id, "content": symbol, **flags} for symbol, id in symbols.items()],
        "normalizer": {"type": "Sequence", "normalizers": _normalizers(model.normalizer_spec, list(symbols))},
        "decoder": {"type": "Sequence", "decoders": decoders},
        "model": _model(model) | {"byte_fallback": model.trainer_spec.byte_fallback},
    }
    return json.dumps(document, ensure_ascii=False).encode()


def _replace(kind: str, pattern: str, content: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": {kind: pattern}, "content": content}


def _normalizers(spec: Any, symbols: list[str]) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    if table := spec.precompiled_charsmap:
        steps.append({"type": "Precompiled", "precompiled_charsmap": base64.b64encode(table).decode()})
    if spec.remove_extra_whitespaces:
        steps += [_replace("Regex", r"\A +| +\z", ""), _replace("Regex", " {2,}", " ")]
    steps.append(_replace("String", " ", SPACE))
    if spec.add_dummy_prefix:
        steps.append({"type": "Prepend", "prepend": SPACE})
        if symbols:  # The library normalises an added token too, and would then find it only after a space.
            any_symbol = "|".join("".join(rf"\x{{{ord(one):x}}}" for one in symbol) for symbol in symbols)
            steps.append(_replace("Regex", rf"\A{SPACE}(?=(?:{any_symbol})\z)", ""))
    return steps


def _model(model: Any) -> dict[str, Any]:
    unknown = model.trainer_spec.unk_id
    if model.trainer_spec.model_type == TrainerSpec.UNIGRAM:
        return {"type": "Unigram", "unk_id": unknown, "vocab": [[piece.piece, piece.score] for piece in model.pieces]}
    # SentencePiece joins any two pieces that make a third, those that make the earliest piece first.
    normal = dict.fromkeys(piece.piece for piece in model.pieces if piece.type == Piece.NORMAL)
    splits = ((piece[:at], piece[at:]) for piece in normal for at in range(1, len(piece)))
    return {
        "type": "BPE",
        "unk_token": model.pieces[unknown].piece,
        "fuse_unk": True,
        "vocab": {piece.piece: id for id, piece in enumerate(model.pieces)},
        "merges": [[left, right] for left, right in splits if left in normal and right in normal],
    }
