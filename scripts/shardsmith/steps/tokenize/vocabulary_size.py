"""Refuses, before any job, a tokenizer whose ids a format cannot store."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from shardsmith import tokenizers
from shardsmith.core.errors import ShardsmithError
from shardsmith.steps.tokenize.model import PlannedModel
from shardsmith.steps.tokenize.settings import RankFile, Training
from shardsmith.tokenizers import json_file, locate

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config

NANOGPT_IDS = 1 << 16


def require_fit(config: Config, model: PlannedModel, cache: Path) -> None:
    if "nanogpt" in config.formats and (size := _size(config, model, cache)) > NANOGPT_IDS:
        raise ShardsmithError(
            f"nanogpt stores ids as uint16, so it takes a vocabulary of at most {NANOGPT_IDS:,}, and the tokenizer has "
            f"{size:,}. Choose a smaller tokenizer, or another format such as llmc."
        )


def _size(config: Config, model: PlannedModel, cache: Path) -> int:
    wanted = config.tokenizer
    if isinstance(wanted, Training):
        return wanted.vocab_size
    if isinstance(wanted, RankFile):
        return tokenizers.load_ranks(locate.rank_file(wanted.tiktoken), wanted.settings()).vocab_size
    if isinstance(model.place, str) and (cache / model.place).exists():
        files = model.stored(cache)
    elif isinstance(place := locate.locate(wanted), locate.OnHub):
        from shardsmith.tokenizers import hub

        files = hub.fetch(place).model  # into the hub client's cache, where the job then finds it
    else:
        files = locate.with_side_files(place.json) if isinstance(place, locate.Rivals) else place
    return _listed_size(files) or tokenizers.load(files).vocab_size


def _listed_size(model: locate.ModelFiles) -> int | None:
    """Of a tokenizer.json, without its library and NumPy, which would take several times as long to load."""
    if locate.stored_name(model.path) == locate.JSON:
        with suppress(ValueError, LookupError, TypeError):  # The library then says what is wrong.
            content = json.loads(json_file.text_of(model))
            vocabulary, added = content["model"]["vocab"], content.get("added_tokens") or []
            last = max(vocabulary.values()) if isinstance(vocabulary, dict) else len(vocabulary) - 1
            return int(max([last, *(token["id"] for token in added)])) + 1
    return None
