"""Finds a tokenizer beside the data, or sizes one to train."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shardsmith import tokenizers
from shardsmith.core.errors import ShardsmithError
from shardsmith.tokenizers import locate
from shardsmith.tokenizers.base import Tokenizer
from shardsmith.tokenizers.choice import chosen
from shardsmith.tokenizers.locate import MODEL_FILES
from shardsmith.tokenizers.rank_settings import Settings, published
from shardsmith.tokenizers.side_files import read_object

_SIZES = (32000, 16000, 8000, 4000, 2000, 1000, 500)
_OTHER_NAMES = ("*.model", "*.tiktoken", "tekken*.json")
_FIXED = 257
"""The bytes, and EOS."""
_WORD = re.compile(r"(?<![^\W\d_]|')[^\W\d_]{2,30}(?![^\W\d_])")


def beside(folder: Path) -> tuple[Path | dict[str, Any], Tokenizer] | None:
    """The first model that loads, of those in the data's folder, the one above it and the working directory.

    It comes with the value of `tokenizer` that names it. Of rank files, only the well-known ones can be named.
    """
    for path in _candidates(folder):
        try:
            if not path.is_dir() and locate.stored_name(path) == locate.RANKS and (known := published(path)):
                settings = Settings.checked(known.pattern, known.special_tokens)
                return known.config(path), tokenizers.load_ranks(path, settings)
            model = chosen(locate.in_folder(path)) if path.is_dir() else locate.named(path)
            # Only by way of its folder does a SentencePiece model get its side files.
            return model.path if model == locate.named(model.path) else path, tokenizers.load(model)
        except ShardsmithError:
            continue
    return None


def has_template(path: Path) -> bool:
    folder = path if path.is_dir() else path.parent
    config = folder / locate.CONFIG
    return (folder / locate.TEMPLATE).is_file() or (config.is_file() and "chat_template" in read_object(config))


def _candidates(folder: Path) -> Iterator[Path]:
    for place in dict.fromkeys([folder, folder / "tokenizer", folder.parent, Path(), Path("tokenizer")]):
        if any(os.path.isfile(place / name) for name in MODEL_FILES):
            yield place
        others = [place / locate.JSON, *(path for names in _OTHER_NAMES for path in sorted(place.glob(names)))]
        # That file alone does not give its model's ids.
        yield from (path for path in others if os.path.isfile(path) and path.name != locate.FAIRSEQ)


def vocab_size(texts: list[str]) -> int:
    """Byte-level BPE can go on until each word is a token, so a corpus bears as many tokens as it has words."""
    words: set[str] = set()
    for text in texts:
        words.update(_WORD.findall(text))
    most = _FIXED + len(words) * 9 // 10
    return next((size for size in _SIZES if size <= most), most)
