"""The files of a trained model's folder, which transformers' `AutoTokenizer` loads."""

import json
from collections.abc import Mapping
from pathlib import Path

from shardsmith import tokenizers
from shardsmith.tokenizers import locate


def write_folder(folder: Path, model: bytes, marks: Mapping[str, bool | str]) -> None:
    """`marks` has the config's `bos` and `eos`. A token that they name takes that role."""
    is_json = model.startswith(b'{"')
    path = folder / (locate.JSON if is_json else locate.SENTENCEPIECE)
    path.write_bytes(model)
    tokenizer = tokenizers.load(locate.ModelFiles(path))
    roles = {role: None if id is None else tokenizer.token_name(id) for role, id in tokenizer.own_ids().items()}
    roles |= {role: mark for role, mark in marks.items() if isinstance(mark, str)}
    if not is_json:
        from shardsmith.tokenizers.converting import tokenizer_json

        if (converted := tokenizer_json(model)) is None:
            return
        (folder / locate.JSON).write_bytes(converted)
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        **{f"{role}_token": name for role, name in roles.items() if name},
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", "attention_mask"],
    }
    (folder / locate.CONFIG).write_bytes(json.dumps(config, indent=2, ensure_ascii=False).encode() + b"\n")
