"""The `tokenizers` library behind one interface. No other module imports it.

Version 1 changed the library's API and its file format, and transformers still needs the versions before it.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import tokenizers
from numpy.typing import NDArray

from shardsmith.tokenizers.base import GPT2, MOST_IDS
from shardsmith.tokenizers.post_processor import PairItem, pair_template_of, template_of

VERSION: str = tokenizers.__version__
IS_LEGACY = VERSION.startswith("0.")

Fields = dict[str, Any]


class AddedToken(NamedTuple):
    content: str
    special: bool
    normalized: bool
    single_word: bool
    lstrip: bool
    rstrip: bool


class Pipeline(NamedTuple):
    """The steps from text to ids, as version 2.0 of the file format writes them."""

    normalizer: Fields | None
    pre_tokenizer: Fields | None
    piece_normalizer: Fields | None
    model: bytes
    """As JSON, since parsing all of it would take longer than encoding many a part."""


class Steps(NamedTuple):
    """The steps before the model, each list in order and without nesting, as the file format 1.0 writes them."""

    normalizers: list[Fields]
    pre_tokenizers: list[Fields]


class Library(ABC):
    """A loaded tokenizer.json, with truncation, padding and dropout off. Every failure is a ValueError."""

    _tokenizer: Any
    model_type: str
    unknown_token: str | None
    pad_token: str | None

    @cached_property
    def vocab_size(self) -> int:
        """The largest id, added tokens included, plus one."""
        added, count = self.added_tokens(), self._tokenizer.get_vocab_size(with_added_tokens=False)
        # If the model has each id below its count, it can have no other. Asking that is quicker than for all tokens.
        # An added token could hide a gap, except among a unigram model's ids, which are places in a list.
        is_list = self.model_type == "Unigram" and self._tokenizer.id_to_token(count) is None
        if (is_list or min(added, default=count) >= count) and all(map(self._tokenizer.id_to_token, range(count))):
            return max([count - 1, *added]) + 1
        return max([*self._tokenizer.get_vocab(with_added_tokens=False).values(), *added], default=-1) + 1

    def token_id(self, token: str) -> int | None:
        return self._tokenizer.token_to_id(token)  # type: ignore[no-any-return]

    def token_name(self, id: int) -> str | None:
        return self._tokenizer.id_to_token(id)  # type: ignore[no-any-return]

    def decode(self, ids: list[int]) -> str:
        with _failures():
            return str(self._tokenizer.decode(ids, skip_special_tokens=False))

    @abstractmethod
    def added_tokens(self) -> dict[int, AddedToken]: ...

    @abstractmethod
    def encode(self, texts: list[str]) -> list[NDArray[Any]]:
        """The ids of each text, without those of the post-processor. Uses one core."""

    @abstractmethod
    def encode_short(self, texts: list[str]) -> list[list[int]]:
        """Like `encode`, and quicker for texts of a few ids."""

    @abstractmethod
    def template(self) -> tuple[list[int], list[int]]:
        """The ids that the post-processor would put before and after a text."""

    @abstractmethod
    def pair_template(self) -> list[PairItem]: ...

    @abstractmethod
    def pipeline(self) -> Pipeline: ...

    @abstractmethod
    def steps(self) -> Steps:
        """Quicker than `pipeline`, as it leaves out the model."""


def load(content: str, parse_special_tokens: bool = False) -> Library:
    """Load the text of a tokenizer.json. Raises ValueError."""
    with _failures():
        if re.search(r":\s*\d{8}", content):
            _check_ids(json.loads(content)["model"].get("vocab"))
        return (_Legacy if IS_LEGACY else _Compiled)(content, parse_special_tokens)


class _Compiled(Library):
    """Version 1 and later."""

    def __init__(self, content: str, parse_special_tokens: bool) -> None:
        tokenizers.set_max_threads(1)
        self._parse_special_tokens = parse_special_tokens
        self._spec = spec = tokenizers.Tokenizer.from_str(content)
        try:
            self._tokenizer = spec.compile()
        except ValueError:  # The library refuses dropout, and has no switch for it.
            fields = json.loads(content)
            if not fields["model"].pop("dropout", None):
                raise
            self._spec = spec = tokenizers.Tokenizer.from_str(json.dumps(fields))
            self._tokenizer = spec.compile()
        self.model_type = type(spec.model).__name__
        self.unknown_token = getattr(spec.model, "unk_token", None)
        self.pad_token = spec.padding.pad_token if spec.padding else None

    def added_tokens(self) -> dict[int, AddedToken]:
        return _added(self._tokenizer.added_tokens)

    def encode(self, texts: list[str]) -> list[NDArray[Any]]:
        return [np.from_dlpack(encoding.ids_dlpack) for encoding in self._encodings(texts)]

    def encode_short(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._encodings(texts)]

    def _encodings(self, texts: list[str]) -> Any:
        return self._tokenizer.encode_batch(
            texts,
            add_special_tokens=False,
            encode_special_tokens=not self._parse_special_tokens,
            padding=None,
            truncation=None,
        )

    def template(self) -> tuple[list[int], list[int]]:
        return template_of(_fields(self._spec.post_processor))

    def pair_template(self) -> list[PairItem]:
        return pair_template_of(_fields(self._spec.post_processor))

    def pipeline(self) -> Pipeline:
        spec = self._spec
        steps = spec.normalizer, spec.pre_tokenizer, spec.piece_normalizer
        return Pipeline._make([*map(_fields, steps), spec.model.__getstate__()])

    def steps(self) -> Steps:
        splits = _flat(_fields(self._spec.pre_tokenizer))
        if piece := _fields(self._spec.piece_normalizer):
            splits = _with_metaspace(splits, piece)
        return Steps(list(map(_old_replace, _flat(_fields(self._spec.normalizer)))), splits)


class _Legacy(Library):
    """The versions before 1."""

    def __init__(self, content: str, parse_special_tokens: bool) -> None:
        if re.search(r'"version"\s*:\s*"2\.', content[:200]):
            raise ValueError(f"its format needs version 1 of the library, and {VERSION} is installed")
        if '"role_to_token"' in content:  # The library refuses a key that it does not know.
            content = json.dumps({key: value for key, value in json.loads(content).items() if key != "role_to_token"})
        self._content = content
        self._tokenizer = tokenizer = _untyped(tokenizers).Tokenizer.from_str(content)
        self.model_type = type(tokenizer.model).__name__
        self.unknown_token = getattr(tokenizer.model, "unk_token", None)
        self.pad_token = tokenizer.padding["pad_token"] if tokenizer.padding else None
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = not parse_special_tokens
        if self.model_type == "BPE":
            tokenizer.model.dropout = None
        self._splits, self._byte_level = _without_byte_level(_fields(tokenizer.pre_tokenizer))
        if self._byte_level and tokenizer.decoder is None:  # Version 1 decodes bytes without being told to.
            tokenizer.decoder = _untyped(tokenizers).decoders.ByteLevel()

    def added_tokens(self) -> dict[int, AddedToken]:
        return _added(self._tokenizer.get_added_tokens_decoder())

    def encode(self, texts: list[str]) -> list[NDArray[Any]]:
        encode = self._tokenizer.encode  # A batch would start threads, and then a later fork prints a warning.
        with _failures():
            return [np.array(encode(text, add_special_tokens=False).ids, np.int64) for text in texts]

    def encode_short(self, texts: list[str]) -> list[list[int]]:
        with _failures():
            return [self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts]

    def template(self) -> tuple[list[int], list[int]]:
        return template_of(_fields(self._tokenizer.post_processor))

    def pair_template(self) -> list[PairItem]:
        return pair_template_of(_fields(self._tokenizer.post_processor))

    def pipeline(self) -> Pipeline:
        steps, byte_level = list(map(_new_split, self._splits)), self._byte_level or {}
        if byte_level.get("use_regex"):
            steps.append({"type": "Split", "pattern": {"Regex": {"pattern": GPT2, "syntax": "oniguruma"}}})
        prefix = None
        if byte_level.get("add_prefix_space"):  # After other steps, the space goes before each of their pieces.
            prefix = {"type": "PrefixSpaceOfPieces" if self._splits else "PrefixSpace"}
        # Asked for the model's fields, the library calls a vocabulary with gaps corrupted, on standard output.
        model = json.loads(self._content)["model"] | {"byte_level": bool(byte_level)}
        if (merges := model.get("merges")) and isinstance(merges[0], str):
            model["merges"] = [merge.split(" ") for merge in merges if not merge.startswith("#version")]
        return Pipeline(
            _fields(self._tokenizer.normalizer),
            {"type": "Sequence", "pretokenizers": steps},
            prefix,
            json.dumps(model, ensure_ascii=False).encode(),
        )

    def steps(self) -> Steps:
        return Steps(_flat(_fields(self._tokenizer.normalizer)), _flat(_fields(self._tokenizer.pre_tokenizer)))


def _flat(step: Fields | None) -> list[Fields]:
    """Version 1 loads some malformed steps, and gives them back as they were written."""
    if step is None:
        return []
    if not isinstance(step, dict) or "type" not in step:
        return [{"type": "malformed"}]
    parts = step.get("normalizers", step.get("pretokenizers")) if step["type"] == "Sequence" else None
    return [inner for part in parts for inner in _flat(part)] if isinstance(parts, list) else [step]


def _with_metaspace(splits: list[Fields], piece: Fields) -> list[Fields]:
    """Version 1 takes a Metaspace pre-tokeniser apart. This joins the parts, or else lists the piece normaliser."""
    mark = piece.get("replacement")
    at_marks = {"type": "Split", "pattern": {"String": mark}, "behavior": "MergedWithNext", "invert": False}
    whitespace = {"only_space": [], "any_unicode": [{"type": "WhitespaceSplit"}]}.get(piece.get("whitespace_match", ""))
    if (
        piece["type"] != "Metaspace"
        or whitespace is None
        or splits not in ([], [at_marks])
        or (whitespace and not splits)
    ):
        return [*splits, {"type": f"piece normaliser {piece['type']}"}]
    metaspace = {
        "type": "Metaspace",
        "replacement": mark,
        "prepend_scheme": piece.get("prepend"),
        "split": bool(splits),
    }
    return [*whitespace, metaspace]


def _old_replace(step: Fields) -> Fields:
    regex = step["pattern"].get("Regex") if step["type"] == "Replace" else None
    return step | {"pattern": {"Regex": regex["pattern"]}} if isinstance(regex, dict) else step


def _without_byte_level(pre_tokenizer: Fields | None) -> tuple[list[Fields], Fields | None]:
    """The steps of a pre-tokeniser, and apart from them a final ByteLevel."""
    steps = pre_tokenizer.get("pretokenizers", [pre_tokenizer]) if pre_tokenizer else []
    return (steps[:-1], steps[-1]) if steps and steps[-1]["type"] == "ByteLevel" else (steps, None)


def _new_split(step: Fields) -> Fields:
    if step["type"] != "Split" or "Regex" not in step["pattern"]:
        return step
    return step | {"pattern": {"Regex": {"pattern": step["pattern"]["Regex"], "syntax": "oniguruma"}}}


def _added(tokens: dict[int, Any]) -> dict[int, AddedToken]:
    return {id: AddedToken(*(getattr(tokens[id], name) for name in AddedToken._fields)) for id in sorted(tokens)}


def _fields(component: Any) -> Any:
    return None if component is None else json.loads(component.__getstate__())


def _untyped(module: Any) -> Any:
    """The type checker knows version 1 only."""
    return module


def _check_ids(vocab: object) -> None:
    for token, id in vocab.items() if isinstance(vocab, dict) else ():
        if isinstance(id, int) and id >= MOST_IDS:
            raise ValueError(f"the token {token!r} has the id {id}, and ids must be below {MOST_IDS:,}")


@contextmanager
def _failures() -> Iterator[None]:
    """Before version 1, the library raises a bare Exception, or a PanicException that is not even that."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:
        raise ValueError(str(error)) from None
