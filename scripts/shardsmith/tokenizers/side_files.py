"""Reads the JSON files in which transformers keeps a model's added tokens and the roles of tokens."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from shardsmith.core.errors import InputError
from shardsmith.tokenizers.base import MOST_IDS
from shardsmith.tokenizers.locate import CONFIG, JSON, MODEL_CONFIG, ROLE_FILES
from shardsmith.tokenizers.post_processor import template_of

_ROLES = "bos", "eos", "unk", "sep", "pad", "cls", "mask"


class AddedToken(NamedTuple):
    id: int
    content: str
    special: bool
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False
    normalized: bool = False


class SideFiles:
    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = {path.name: path for path in paths}
        self._roles = {name: read_object(self._paths[name]) for name in ROLE_FILES if name in self._paths}
        self.config: dict[str, Any] = self._roles.get(CONFIG, {})

    def named(self, role: str) -> list[str]:
        """The tokens that are named as `bos`, `eos`, `pad` or `unk`, the one that counts most first."""
        return [name for fields in self._roles.values() if (name := content_of(fields.get(f"{role}_token")))]

    def speaks_of(self, key: str) -> bool:
        return any(key in fields for fields in self._roles.values())

    def stored_prefix(self) -> list[int] | None:
        """The ids that the post-processor of a tokenizer.json puts before a text. None without such a file."""
        if not (path := self._paths.get(JSON)):
            return None
        try:
            return template_of(member_of(read_text(path), "post_processor"))[0]
        except (LookupError, TypeError, ValueError, AttributeError):
            raise InputError(str(path), "its post-processor cannot be read", "Mend or remove it") from None

    def model_type(self) -> str | None:
        """As the model's config.json names it."""
        return content_of(read_object(path).get("model_type")) if (path := self._paths.get(MODEL_CONFIG)) else None

    def added_tokens(self) -> list[AddedToken]:
        """Of several files that list a token, the configuration counts most, and added_tokens.json least."""
        tokens: dict[str, AddedToken] = {}
        for name in "added_tokens.json", JSON, CONFIG:
            if path := self._paths.get(name):
                try:
                    listed = list(self._listed(path))
                except (LookupError, TypeError, ValueError, AttributeError):
                    raise InputError(str(path), "its added tokens cannot be read", "Mend or remove it") from None
                for token in listed:
                    if not (isinstance(token.content, str) and token.content and 0 <= token.id < MOST_IDS):
                        problem = f"the added token {token.content!r} with the id {token.id} is impossible"
                        raise InputError(str(path), problem, "Mend or remove it")
                    tokens[token.content] = token
        return list(tokens.values())

    def _listed(self, path: Path) -> Iterator[AddedToken]:
        if path.name == CONFIG:
            entries = [{**entry, "id": id} for id, entry in (self.config.get("added_tokens_decoder") or {}).items()]
        elif path.name == JSON:
            entries = added_tokens_of(read_text(path))
        else:
            special = self.special_names()
            entries = [
                {"id": id, "content": name, "special": name in special} for name, id in read_object(path).items()
            ]
        for entry in entries:
            flags = {flag: bool(entry.get(flag)) for flag in ("special", "lstrip", "rstrip", "single_word")}
            normalized = bool(entry.get("normalized", not flags["special"]))
            yield AddedToken(int(entry["id"]), entry["content"], **flags, normalized=normalized)

    def special_names(self) -> list[str]:
        """The tokens that have a role or are listed as special, in the order in which transformers adds them."""
        names: list[Any] = [name for role in _ROLES for name in self.named(role)[:1]]
        for fields in self._roles.values():
            names += [value for key, value in fields.items() if key.endswith("_token") and key[:-6] not in _ROLES]
            for key in "additional_special_tokens", "extra_special_tokens":
                listed = fields.get(key)
                names += listed.values() if isinstance(listed, dict) else listed if isinstance(listed, list) else ()
        return list(dict.fromkeys(filter(None, map(content_of, names))))


def member_of(tokenizer_json: str, name: str) -> Any:
    """Parses one list or object alone, because the vocabulary after it may take a second. None if there is none."""
    key = _key_of(tokenizer_json, name)
    return json.JSONDecoder().raw_decode(tokenizer_json, key.end())[0] if key else None


def with_member(tokenizer_json: str, name: str, value: Any) -> str:
    """Return the text with another value for one member, without parsing the vocabulary."""
    written = json.dumps(value, ensure_ascii=False)
    if not (key := _key_of(tokenizer_json, name)):
        return f'{tokenizer_json.rstrip().removesuffix("}")}, "{name}": {written}}}'
    end = json.JSONDecoder().raw_decode(tokenizer_json, key.end())[1]
    return tokenizer_json[: key.end()] + written + tokenizer_json[end:]


def _key_of(tokenizer_json: str, name: str) -> re.Match[str] | None:
    return re.search(rf'"{name}"\s*:\s*(?=[\[{{n])', tokenizer_json)


def added_tokens_of(tokenizer_json: str) -> Any:
    return member_of(tokenizer_json, "added_tokens") or []


def content_of(name: object) -> str | None:
    """A token is named by its text, or by an object that holds it."""
    content = name.get("content") if isinstance(name, dict) else name
    return content if isinstance(content, str) else None


def read_text(path: Path) -> str:
    try:
        content = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(str(path), f"cannot be read ({error.strerror})", "Check its path and permissions") from None
    except UnicodeDecodeError:
        raise InputError(str(path), "is not JSON in UTF-8", "Download or save it again") from None
    if content.startswith("version https://git-lfs"):
        raise InputError(str(path), "is a Git LFS pointer, not the file itself", "Fetch it with `git lfs pull`")
    return content


def read_object(path: Path) -> dict[str, Any]:
    try:
        fields = json.loads(read_text(path))
    except ValueError as error:
        raise InputError(str(path), f"is not valid JSON ({error})", "Mend or remove it") from None
    if not isinstance(fields, dict):
        raise InputError(str(path), "is not a JSON object", "Mend or remove it")
    return fields
