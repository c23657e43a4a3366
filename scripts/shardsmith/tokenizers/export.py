"""The files of a saved tokenizer, from which transformers' `AutoTokenizer` loads the tokenizer that made the ids.

A model's own class may rebuild the splitter and leave most of tokenizer.json unread, so the saved configuration names
the generic class, and spells out what the model's class took for granted. The files that hold the vocabulary are never
changed, because data sets are compared by their checksums.
"""

import json
import re
from pathlib import Path
from typing import Any

from shardsmith import tokenizers
from shardsmith.tokenizers import classes, json_file, locate
from shardsmith.tokenizers.base import Tokenizer
from shardsmith.tokenizers.post_processor import template_of
from shardsmith.tokenizers.side_files import SideFiles, member_of, read_object, read_text, with_member

CORRECTED = "tokenizer.4.0.0.json"
"""From that version on, transformers loads this in place of tokenizer.json, if the configuration lists it."""
_DROPPED_KEYS = "auto_map", "fast_tokenizer_files", "tokenizer_file"
_DROPOUT = re.compile(r'"dropout"\s*:\s*0\.0*[1-9]\d*(?:[eE]-?\d+)?')
"""A token of the vocabulary that is spelt so has a whole number."""


def files(model: locate.ModelFiles) -> dict[str, Path | bytes]:
    """By their names: each is one of the model's own files, or new content. The model itself comes first."""
    own, side = model.files(), SideFiles(model.side_files)
    own.pop(locate.MODEL_CONFIG, None)
    saved: dict[str, Path | bytes] = dict(own)
    stored = read_text(own[locate.JSON]) if locate.JSON in own else None
    if (content := _as_json(model, stored)) is None:
        return saved
    tokenizer = tokenizers.kept(model) or tokenizers.load(model, decodes_only=True)
    config = _config(side, tokenizer, content)
    if content != stored and (listed := config.get("added_tokens_decoder")):
        config["added_tokens_decoder"] = _as_converted(listed, content)
    content = _corrected(content, tokenizer)
    if content != stored:
        # Beside a SentencePiece file, a tokenizer.json would be taken for the model's own, and chats would use it.
        is_free = stored is None and locate.SENTENCEPIECE not in own
        saved[locate.JSON if is_free else CORRECTED] = content.encode()
        config |= {} if is_free else {"fast_tokenizer_files": [CORRECTED]}
    if config != side.config:
        saved[locate.CONFIG] = _encoded(config)
    if path := own.get(locate.TOKENS_MAP):  # transformers may let this file overrule the configuration.
        roles = read_object(path)
        if differing := {key: config[key] for key in roles if key in config and config[key] != roles[key]}:
            saved[locate.TOKENS_MAP] = _encoded(roles | differing)
    return saved


def _as_json(model: locate.ModelFiles, stored: str | None) -> str | None:
    """None for a model that the format cannot express."""
    kind = locate.stored_name(model.path)
    if kind in (locate.TEKKEN, locate.RANKS):
        from shardsmith.tokenizers import ranks

        return ranks.read(model).to_json()
    if kind == locate.VOCAB:
        return json_file.text_of(model)
    if stored is not None:
        return stored
    from shardsmith.tokenizers.converting import tokenizer_json

    side = SideFiles(model.side_files)
    legacy = side.config.get("legacy") is not False
    converted = tokenizer_json(model.path.read_bytes(), tuple(side.added_tokens()), legacy)
    return converted.decode() if converted else None


def _as_converted(listed: dict[str, Any], content: str) -> dict[str, Any]:
    """The configuration's added tokens overrule the file's, so they must be spelt and matched as those are."""
    own = {str(token["id"]): token for token in member_of(content, "added_tokens")}
    keys = "content", "normalized"
    return {id: token | {key: own[id][key] for key in keys if id in own} for id, token in listed.items()}


def _corrected(content: str, tokenizer: Tokenizer) -> str:
    """Without dropout, and with a post-processor that starts a text as the model's class would."""
    content = _DROPOUT.sub('"dropout":null', content)
    before, after = template_of(member_of(content, "post_processor"))
    if before == (prefix := tokenizer.prefix_ids()) or not all(map(tokenizer.token_name, [*before, *after])):
        return content
    names = {id: tokenizer.token_name(id) for id in (*prefix, *after)}

    def framed(text: str, type_id: int) -> list[dict[str, Any]]:
        ends = [[{"SpecialToken": {"id": names[id], "type_id": type_id}} for id in ids] for ids in (prefix, after)]
        return [*ends[0], {"Sequence": {"id": text, "type_id": type_id}}, *ends[1]]

    processor = {
        "type": "TemplateProcessing",
        "single": framed("A", 0),
        "pair": framed("A", 0) + framed("B", 1),
        "special_tokens": {name: {"id": name, "ids": [id], "tokens": [name]} for id, name in names.items()},
    }
    return with_member(content, "post_processor", processor)


def _config(side: SideFiles, tokenizer: Tokenizer, content: str) -> dict[str, Any]:
    """A role that the model's files name, even as null, stays as it is, since chat templates read it."""
    name, roles = classes.name_of(side), tokenizer.own_ids()
    special = {token["content"] for token in member_of(content, "added_tokens") or () if token.get("special")}
    if mask := next((token for token in ("[MASK]", "<mask>") if token in special), None):
        roles["mask"] = tokenizer.token_id(mask)
        before, after = template_of(member_of(content, "post_processor"))
        roles |= {"cls": before[0], "sep": after[-1]} if before and after else {}
    tokens = {f"{role}_token": tokenizer.token_name(id) for role, id in roles.items() if id is not None}
    has_segments = "[CLS]" in special and name != "DistilBert"
    defaults = {
        **{key: token for key, token in tokens.items() if not side.speaks_of(key)},
        "clean_up_tokenization_spaces": False,
        "model_input_names": ["input_ids", *["token_type_ids"] * has_segments, "attention_mask"],
        **({"padding_side": "left"} if classes.ADDS_BOS.get(name or "") else {}),
    }
    fixed: dict[str, Any] = {"tokenizer_class": classes.GENERIC, classes.ORIGINAL_KEY: name and f"{name}Tokenizer"}
    if "add_prefix_space" in (splitter := member_of(content, "pre_tokenizer") or {}):
        fixed["add_prefix_space"] = splitter["add_prefix_space"]  # transformers 4 would set it to false.
    return defaults | {key: value for key, value in side.config.items() if key not in _DROPPED_KEYS} | fixed


def _encoded(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, indent=2).encode() + b"\n"
