"""Reads the vocabularies whose ids are their merge ranks: tiktoken's rank files, and Mistral's tekken.json."""

import json
from binascii import a2b_base64
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from shardsmith.core.errors import InputError
from shardsmith.tokenizers import json_file, locate
from shardsmith.tokenizers.base import MOST_IDS
from shardsmith.tokenizers.bytelevel import patterns
from shardsmith.tokenizers.bytelevel.alphabet import spell_all
from shardsmith.tokenizers.rank_settings import Settings, bare_file_error
from shardsmith.tokenizers.side_files import AddedToken, SideFiles, read_object

_FETCH_AGAIN = "Copy or download it again"
_FIRST_TEKKEN_TOKENS = """
<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] [IMG]
<pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]
""".split()
"""Up to version 7, a tekken.json need not list its special tokens, and then has these."""


@dataclass(frozen=True)
class Vocabulary:
    """Raises InputError for a vocabulary on which tiktoken would crash, or whose ids could not be decoded."""

    file: str
    ranks: dict[bytes, int]
    """The id of each ordinary token."""
    settings: Settings
    roles: dict[str, str] = field(default_factory=dict)
    """The tokens that the files beside it name as `bos`, `eos`, `pad` or `unk`."""
    always_matched: frozenset[str] = frozenset()
    """Those of the settings' special tokens that the files beside it add, and do not mark as special."""

    def __post_init__(self) -> None:
        for byte in range(256):
            if bytes([byte]) not in self.ranks:
                raise InputError(self.file, f"has no token for the byte 0x{byte:02X}", _FETCH_AGAIN)
        ids = set(self.ranks.values())
        if len(ids) < len(self.ranks):
            [(id, _)] = Counter(self.ranks.values()).most_common(1)
            raise InputError(self.file, f"gives the id {id} to several tokens", _FETCH_AGAIN)
        if min(ids) < 0 or max(ids) >= MOST_IDS:
            raise InputError(self.file, f"has an id outside 0 to {MOST_IDS - 1:,}", _FETCH_AGAIN)
        for token, id in self.settings.special_tokens.items():
            if id in ids:
                problem = f"has an ordinary token with the id {id}, which the special token {token!r} is given too"
                raise InputError(self.file, problem, f"Correct `special_tokens`; the last ordinary id is {max(ids)}")

    def to_json(self) -> str | None:
        """As a tokenizer.json. None for a regex of the user's own, which may mean something else to that library."""
        if not (regex := patterns.for_library(self.settings.pattern)):
            return None
        tokens = sorted(self.ranks, key=self.ranks.__getitem__)
        spellings = spell_all(tokens)
        vocab, merges = dict(zip(spellings, sorted(self.ranks.values()), strict=True)), _merges(tokens, spellings)
        names = {id: token for token, id in reversed(self.settings.special_tokens.items()) if token not in vocab}
        special = [AddedToken(id, token, token not in self.always_matched) for id, token in names.items()]
        vocab |= {token: id for id, token in names.items()}  # Only there does a token keep an id that follows a gap.
        fields = json_file.byte_level(vocab, merges, special, regex, self.settings.nfc)
        fields["model"]["ignore_merges"] = True
        return json.dumps(fields, ensure_ascii=False)


def _merges(tokens: list[bytes], spellings: list[str]) -> list[str]:
    """tiktoken joins any two tokens that make a third, those that make the earliest token first."""
    import numpy as np
    import pyarrow.compute as pc

    from shardsmith.core import arrays
    from shardsmith.core.ragged import Ragged

    joined = np.frombuffer(b"".join(tokens), np.uint8)
    lengths = np.fromiter(map(len, tokens), np.int64, len(tokens))
    offsets = arrays.running(lengths)
    # Each token is repeated once for each place at which it can be cut, so that all its halves lie end to end.
    owners = np.repeat(np.arange(len(tokens)), lengths - 1)
    cuts = np.arange(len(owners)) - arrays.running(lengths - 1)[owners] + 1
    vocabulary = Ragged(joined, offsets).to_binary()
    repeated = Ragged.from_arrow(vocabulary.take(arrays.of_numbers(owners)))
    bounds = np.append(np.stack([repeated.offsets[:-1], repeated.offsets[:-1] + cuts], axis=1), repeated.offsets[-1])
    halves = pc.index_in(Ragged(repeated.values, bounds).to_binary(), vocabulary)
    pairs = arrays.numbers(halves).reshape(-1, 2)[arrays.valid(halves).reshape(-1, 2).all(axis=1)]
    return list(map(" ".join, zip(*(map(spellings.__getitem__, side) for side in pairs.T.tolist()), strict=True)))


def read(model: locate.ModelFiles) -> Vocabulary:
    """Read a tekken.json, or a rank file that has its settings beside it."""
    if locate.stored_name(model.path) == locate.TEKKEN:
        return _with_side_files(read_tekken(model.path), SideFiles(model.side_files))
    if not model.side_files:
        raise bare_file_error(model.path)
    [beside] = model.side_files
    try:
        settings = Settings.checked(**read_object(beside))
    except ValueError as error:
        raise InputError(str(beside), "is damaged", str(error)[:1].upper() + str(error)[1:]) from None
    return read_ranks(model.path, settings)


def _with_side_files(vocabulary: Vocabulary, side: SideFiles) -> Vocabulary:
    """The folder's chat template spells special tokens as the folder's other files do, so their names count."""
    own = vocabulary.settings.special_tokens
    ordinary = range(len(own), len(own) + len(vocabulary.ranks))
    listed = [token for token in side.added_tokens() if token.id not in ordinary]
    names = {token.id: token.content for token in listed if not token.content.startswith("<SPECIAL_")}
    special = {token: id for token, id in own.items() if id not in names} | {token: id for id, token in names.items()}
    roles = {role: token for role in ("bos", "eos", "pad", "unk") for token in side.named(role)[:1]}
    if (special, roles) == (own, {}):
        return vocabulary
    always_matched = frozenset(token.content for token in listed if not token.special and token.content not in own)
    settings = replace(vocabulary.settings, special_tokens=special)
    return replace(vocabulary, settings=settings, roles=roles, always_matched=always_matched.intersection(special))


def read_ranks(path: Path, settings: Settings) -> Vocabulary:
    """Each line of the file is a token in base64 and its rank."""
    if locate.is_json(path):
        problem = "is JSON, not a tiktoken rank file"
        raise InputError(str(path), problem, "A tokenizer.json or tekken.json needs only `tokenizer: PATH`")
    ranks: dict[bytes, int] = {}
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line:
            continue
        try:
            token, rank = line.split()
            # The empty token, which some files spell "=", can be no part of any text.
            if token != b"=":
                ranks[a2b_base64(token, strict_mode=True)] = int(rank)
        except ValueError:
            problem = "is not a token in base64 and its rank, as each line of a tiktoken rank file is"
            cure = f"{_FETCH_AGAIN}; a SentencePiece model needs only `tokenizer: PATH`"
            raise InputError(str(path), problem, cure, f"line {number}") from None
    return Vocabulary(str(path), ranks, settings)


def read_tekken(path: Path) -> Vocabulary:
    """The special tokens come first, and the file may list more ordinary tokens than the model uses."""
    fields = read_object(path)
    try:
        config = fields["config"]
        size, reserved = config["default_vocab_size"], config["default_num_special_tokens"]
        if not 0 <= reserved < size <= MOST_IDS:
            raise ValueError("its sizes are impossible")
        entries = fields["vocab"][: size - reserved]
        if [entry["rank"] for entry in entries] != list(range(size - reserved)):
            raise ValueError(f"its ranks do not run from 0 to {size - reserved - 1}")
        ranks = {a2b_base64(entry["token_bytes"], strict_mode=True): entry["rank"] + reserved for entry in entries}
        if fields.get("special_tokens") is not None:
            special = {entry["token_str"]: entry["rank"] for entry in fields["special_tokens"]}
        elif int(config["version"].removeprefix("v")) <= 7:
            special = {token: id for id, token in enumerate(_FIRST_TEKKEN_TOKENS)}
        else:
            raise KeyError("special_tokens")
        special |= {f"<SPECIAL_{id}>": id for id in range(len(special), reserved)}
        if len(ranks) < len(entries) or sorted(special.values()) != list(range(reserved)):
            raise ValueError("its tokens are not all distinct")
        settings = Settings.checked(config["pattern"], special)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        why = f"it lacks the key {error}" if isinstance(error, KeyError) else error
        raise InputError(str(path), f"is not a whole tekken.json ({why})", _FETCH_AGAIN) from None
    return Vocabulary(str(path), ranks, settings)
