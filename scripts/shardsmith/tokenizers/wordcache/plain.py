"""Sets up the compiled models for new words, for tokenizers like BERT's and XLM-R's.

They take only characters whose treatment no neighbour and no version of Unicode changes. The library does the rest.
"""

import json
import string
import unicodedata
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from shardsmith.tokenizers.library import Fields, Library
from shardsmith.tokenizers.wordcache.charsmap import Charsmap
from shardsmith.tokenizers.wordcache.cuts import MARK, PREFIXES, SUFFIXES, WHITESPACE

_JAMO = range(0x1100, 0x1200)
"""Letters of Hangul that join into one syllable."""
_HAN = range(0x3400, 0x4DC0), range(0x4E00, 0xA000), range(0xF900, 0xFB00)
_BERT_FLAGS = "clean_text", "handle_chinese_chars", "lowercase"


def plain_words(library: Library, compiled: ModuleType) -> Any:
    """The compiled `PlainWords` of a tokenizer for which `cuts.find` has succeeded. None if it is of another shape."""
    normalizers, splits = library.steps()
    shape = [library.model_type, *(step["type"] for step in (*normalizers, *splits))]
    if shape == ["WordPiece", "BertNormalizer", "BertPreTokenizer"]:
        is_known = all(isinstance(normalizers[0].get(flag), bool) for flag in _BERT_FLAGS)
        model, normal_form = is_known and _word_piece(library, compiled), partial(_as_bert, normalizers[0])
    elif shape == ["Unigram", "Precompiled", "WhitespaceSplit", "Metaspace"] and splits[1]["split"]:
        charsmap = Charsmap(normalizers[0]["precompiled_charsmap"])
        model, normal_form = _unigram(library, compiled), partial(_by_charsmap, charsmap)
    else:
        return None
    added = [token.content for token in library.added_tokens().values()]
    spellings = [own.encode() for token in added for own in (token, "".join(normal_form(c) or "" for c in token))]
    return compiled.PlainWords(model, normal_form, spellings) if model else None


def _word_piece(library: Library, compiled: ModuleType) -> Any:
    model = json.loads(library.pipeline().model)
    prefix, unknown = model.get("continuing_subword_prefix"), model["vocab"].get(model.get("unk_token"))
    if not prefix or unknown is None or not 0 < (model.get("max_input_chars_per_word") or 0) < 1 << 31:
        return None
    firsts, start = {token.encode(): id for token, id in model["vocab"].items()}, prefix.encode()
    continuations = {token.removeprefix(start): id for token, id in firsts.items() if token.startswith(start)}
    return compiled.WordPiece(firsts, continuations, unknown, model["max_input_chars_per_word"])


def _unigram(library: Library, compiled: ModuleType) -> Any:
    model = json.loads(library.pipeline().model)
    pieces = {piece.encode(): id for id, (piece, _) in enumerate(model["vocab"])}
    if not pieces or len(pieces) < len(model["vocab"]):
        return None
    unknown = -1 if model.get("unk_id") is None else model["unk_id"]
    return compiled.Unigram(pieces, np.array([score for _, score in model["vocab"]], np.float64), unknown)


def _stands_alone(character: str) -> bool:
    """Whether it never joins a neighbour, and has been the same kind of letter, number or sign since Unicode 3.2."""
    category = unicodedata.category(character)
    is_stable = category[0] in "LNPS" and category == unicodedata.ucd_3_2_0.category(character)
    return is_stable and character not in PREFIXES + SUFFIXES and ord(character) not in _JAMO


def _by_charsmap(charsmap: Charsmap, character: str) -> str | None:
    if not (character in " \t\n\xa0\u3000" or _stands_alone(character)):
        return None
    form = charsmap.replace(character).replace("\t", " ").replace("\n", " ")
    return form if form and MARK not in form and WHITESPACE.isdisjoint(form.replace(" ", "")) else None


def _as_bert(settings: Fields, character: str) -> str | None:
    if character in " \t\n\r\xa0\u3000":
        return " "
    if character == "\ufffd" or not _stands_alone(character):
        return None
    form, strips_accents = character, settings.get("strip_accents")
    if settings["lowercase"] if strips_accents is None else strips_accents:
        form = "".join(one for one in unicodedata.normalize("NFD", form) if unicodedata.category(one) != "Mn")
    if settings["lowercase"]:
        form = form.lower()
        if "\u03c3" in form and character != "\u03c3":  # A capital sigma has another small letter at a word's end.
            return None
    if not all(ord(one) in _JAMO or _stands_alone(one) for one in form):
        return None
    is_han = settings["handle_chinese_chars"] and any(ord(character) in block for block in _HAN)
    return "".join(f" {one} " if is_han or _is_punctuation(one) else one for one in form)


def _is_punctuation(character: str) -> bool:
    return character in string.punctuation or unicodedata.category(character)[0] == "P"
