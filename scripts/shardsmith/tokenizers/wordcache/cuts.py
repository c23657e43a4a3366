"""Where a text can be cut, so that the library's ids for it are those of its words, end to end.

Every step of the tokenizer has to be one that is known not to look across such a cut.
"""

import json
import re
import string
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from shardsmith.tokenizers.base import Unsupported
from shardsmith.tokenizers.bytelevel.parsing import without_merges
from shardsmith.tokenizers.library import AddedToken, Fields, Library, Steps
from shardsmith.tokenizers.wordcache.charsmap import Charsmap

MARK = "\u2581"
"""SentencePiece's spelling of a space."""
WHITESPACE = frozenset(filter(str.isspace, map(chr, range(0x3001))))
BEYOND_BMP = "\U00010000"
PREFIXES = (
    "\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e\U000110bd\U000110cd\U000111c2\U000111c3"
    "\U000113d1\U0001193f\U00011941\U00011a3a\U00011a84\U00011a85\U00011a86\U00011a87\U00011a88\U00011a89\U00011d46"
    "\U00011f02"
)
"""The characters that form a grapheme with whatever follows them (Unicode's class Prepend)."""
SUFFIXES = "\u0e33\u0eb3\uff9e\uff9f"
"""The letters that, like marks, form a grapheme with whatever precedes them."""
HAN_LEAD_BYTES = bytes(range(0xE5, 0xEA))
"""U+5000 to U+9FFF, around all of which BERT's normaliser puts spaces."""

WORD_SPLITS = {"BertPreTokenizer", "Whitespace", "WhitespaceSplit"}
LOCAL_NORMALIZERS = {"BertNormalizer", "Lowercase", "NFC", "NFD", "NFKC", "NFKD", "StripAccents"}
"""These keep a space, and never join it with a neighbour."""
MARK_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": MARK}
SPACE_NORMALIZERS = [
    MARK_SPACES,
    {"type": "Prepend", "prepend": MARK},
    {"type": "Strip", "strip_left": False, "strip_right": True},
    *({"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": content} for content in (" ", MARK)),
]
"""These change nothing but runs of white space and the start of a text."""
IDLE_SPLIT = {"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithPrevious", "invert": False}
"""Gemma's pre-tokeniser, which finds no space as the normaliser has left none."""


class Cuts(NamedTuple):
    before: bytes
    """A word starts with one of these bytes,"""
    not_after: frozenset[str]
    """unless it follows one of these characters. One beyond U+FFFF stands for all those."""
    context: str = ""
    """Is put before a word that does not start its text, when the library is asked for its ids."""


def is_candidate(library: Library) -> bool:
    """False for BPE that does not spell a space as SentencePiece does, which may be byte-level."""
    normalizers, splits = library.steps()
    return library.model_type != "BPE" or MARK_SPACES in normalizers or any(map(_is_metaspace, splits))


def find(library: Library) -> Cuts:
    """Raises Unsupported."""
    if library.model_type not in ("WordPiece", "Unigram", "BPE"):
        raise Unsupported(f"the model is {library.model_type}")
    added = [token for token in library.added_tokens().values() if token.content]
    if any(token.single_word for token in added):
        raise Unsupported("an added token matches only as a whole word")
    normalizers, splits = library.steps()
    charsmap = None
    if normalizers and normalizers[0]["type"] == "Precompiled":
        charsmap, normalizers = Charsmap(normalizers[0]["precompiled_charsmap"]), normalizers[1:]
        if any(map(charsmap.starts_key, " " + PREFIXES)):
            raise Unsupported("the normaliser's table can replace a space together with its neighbour")
    if charsmap or not all(step in SPACE_NORMALIZERS for step in normalizers):
        _check_normalized(added, charsmap)
    bpe = json.loads(without_merges(library.pipeline().model)) if library.model_type == "BPE" else {}
    if bpe.get("byte_level"):
        raise Unsupported("the model is byte-level BPE, and has other steps than those of such models")
    if splits and splits[0]["type"] in WORD_SPLITS and not any(step in SPACE_NORMALIZERS for step in normalizers):
        return _between_words(Steps(normalizers, splits), charsmap, added)
    return _before_marks(Steps(normalizers, splits), charsmap, added, bpe)


def _between_words(steps: Steps, charsmap: Charsmap | None, added: list[AddedToken]) -> Cuts:
    """For a pre-tokeniser that splits at white space and drops it, as those of BERT, XLM-R and T5 do."""
    _check_steps("normaliser", (step for step in steps.normalizers if step["type"] not in LOCAL_NORMALIZERS))
    later = steps.pre_tokenizers[1:]
    _check_steps("pre-tokeniser", (s for s in later if not (_is_metaspace(s) and s["prepend_scheme"] == "always")))
    spelt = set("".join(token.content for token in added))
    if spelt & WHITESPACE:
        raise Unsupported("an added token has white space in it")
    spaces = (one for one in " \t\n\r" if not (charsmap and charsmap.starts_key(one) and charsmap.replace(one) != " "))
    before = "".join(spaces).encode()
    kinds = [step["type"] for step in (*steps.normalizers, *steps.pre_tokenizers)]
    if not charsmap and kinds == ["BertNormalizer", "BertPreTokenizer"]:
        before += bytes(ord(sign) for sign in string.punctuation if sign not in spelt)
        if steps.normalizers[0].get("handle_chinese_chars") is True:
            before += bytes(set(HAN_LEAD_BYTES) - set("".join(spelt).encode()))
    not_after = {"\r"} if charsmap else set()  # It forms a grapheme with a line feed.
    if any(token.lstrip or token.rstrip for token in added):
        not_after |= WHITESPACE | {token.content[-1] for token in added}
    return Cuts(before, frozenset(not_after))


def _before_marks(steps: Steps, charsmap: Charsmap | None, added: list[AddedToken], bpe: Fields) -> Cuts:
    """For a tokenizer that keeps spaces as marks, as Llama 2's does. A run of them stays with the word after it."""
    _check_steps("normaliser", (step for step in steps.normalizers if step not in SPACE_NORMALIZERS))
    is_marked, splits = MARK_SPACES in steps.normalizers, steps.pre_tokenizers
    if is_marked and splits == [IDLE_SPLIT]:
        splits = []
    elif [step["type"] for step in splits] == ["WhitespaceSplit", "Metaspace"] and splits[1][
        "prepend_scheme"
    ] == "always":
        splits = splits[1:]
    _check_steps("pre-tokeniser", (step for place, step in enumerate(splits) if place or not _is_metaspace(step)))
    if not (splits or is_marked):
        raise Unsupported("the pre-tokeniser does not split at spaces")
    tokens = [token.content for token in added]
    if not (splits and splits[0]["split"]):
        tokens += _unsplit_vocabulary(bpe)
    not_after = {MARK, *WHITESPACE, *(token.content.rstrip()[-1] for token in added if token.content.strip())}
    not_after.update(match[0] for token in tokens for match in re.finditer(f"(?s).(?=[ {MARK}])", token))
    if charsmap:
        not_after |= {
            BEYOND_BMP,
            *(one for one in map(chr, range(0x10000)) if not _ends_well(one, charsmap, not_after)),
        }
    context = next((letter for letter in string.ascii_letters if letter not in not_after), None)
    if context is None:
        raise Unsupported("tokens span the spaces between words")
    return Cuts(b" ", frozenset(not_after), context)


def _unsplit_vocabulary(bpe: Fields) -> list[str]:
    """The tokens with a mark inside, of a model that is given whole texts. Only these can span a cut."""
    if not bpe:
        raise Unsupported("the model is given whole texts, so a word's ids may depend on all those before it")
    if any(bpe.get(key) for key in ("ignore_merges", "continuing_subword_prefix", "end_of_word_suffix")):
        raise Unsupported("the model is given whole texts, and treats them as words")
    unknown = bpe.get("unk_token")
    if MARK not in bpe["vocab"] or not isinstance(unknown, str) or unknown not in bpe["vocab"] or MARK in unknown:
        raise Unsupported("the model lacks a token for a space, or one for unknown characters")
    if len(set(bpe["vocab"].values())) < len(bpe["vocab"]):
        raise Unsupported("two tokens share an id")
    tokens = [token for token in bpe["vocab"] if MARK in token[1:]]
    if any(re.search(f"(<0x..>|{re.escape(unknown)}){MARK}", token) for token in tokens):
        raise Unsupported("the model merges a space with a byte or with an unknown character")
    return tokens


def _ends_well(character: str, charsmap: Charsmap, not_after: set[str]) -> bool:
    """Whether a text that ends with the character is sure to allow a cut there once it is normalised."""
    if unicodedata.category(character)[0] not in "LNPS" or character in SUFFIXES:
        return False
    replacement = charsmap.replace(character)
    return bool(replacement) and replacement[-1] not in not_after


def _check_normalized(added: list[AddedToken], charsmap: Charsmap | None) -> None:
    """The library normalises some added tokens, which could put a space into them."""
    for token in added:
        is_kept = all("!" <= one <= "~" and not (charsmap and charsmap.replace(one) != one) for one in token.content)
        if token.normalized and not is_kept:
            raise Unsupported(f"the normaliser may change the added token {token.content!r}")


def _check_steps(kind: str, unknown: Iterable[Fields]) -> None:
    for step in unknown:
        raise Unsupported(f"the {kind} has a step that may look across a space ({step['type']})")


def _is_metaspace(step: Fields) -> bool:
    return bool(step["type"] == "Metaspace" and step["replacement"] == MARK)
