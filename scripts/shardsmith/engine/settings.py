"""The kinds of values that keys take, and the base of every section of the config."""

import codecs
import dataclasses
import difflib
import re
import reprlib
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    StrictBool,
    Tag,
    TypeAdapter,
    WithJsonSchema,
    model_validator,
)

from shardsmith.core.errors import ShardsmithError
from shardsmith.core.sizes import parse_size
from shardsmith.core.urls import CREDENTIALS_CURE, has_credentials

_Step = TypeVar("_Step")


def shown(value: object) -> str:
    if has_credentials(repr(value)):
        return "'a URL with credentials'"
    return repr(value[:80]) if isinstance(value, str) else reprlib.repr(value)


def from_text(value: Any) -> Any:
    """`--config key=false` and `key=null` arrive as text."""
    return {"true": True, "false": False, "null": None}.get(value.lower(), value) if isinstance(value, str) else value


def listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _size(value: Any) -> int:
    try:
        return parse_size(value)
    except ShardsmithError as error:
        raise ValueError(str(error)) from None


def _tokens(value: Any) -> Any:
    if (value := from_text(value)) is None:
        return None
    match = re.fullmatch(r"(\d[\d_]{0,20}(?:\.\d+)?(?:e\+?\d\d?)?) ?([kmbt]?)", str(value), re.IGNORECASE)
    if not match or not (count := round(Decimal(match[1]) * 1000 ** " kmbt".index(match[2].lower() or " "))):
        raise ValueError(f"{shown(value)} will not do. Write a number of tokens, like 500M, 10B or 1.5T")
    return count


def _seed(value: Any) -> Any:
    if isinstance(value, str) and value.isdecimal():
        return int(value)
    if not isinstance(value := from_text(value), int):
        raise ValueError(f"{shown(value)} will not do. It should be true, false or a whole number")
    return value


def not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"{str(value).lower()} will not do. It should be a whole number")
    return value


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is not an encoding. Use a name such as utf-8, cp1252 or shift_jis") from None
    return codecs.lookup(name).name


def _location(location: str) -> str:
    if "\0" in location:
        raise ValueError("a path cannot hold a NUL. Between double quotes a backslash is an escape: use single ones")
    if has_credentials(location):  # the config is copied into the manifest and the logs
        raise ValueError(f"the URL holds credentials. {CREDENTIALS_CURE}")
    return location


def _by_name(given: Any) -> Any:
    """A list of fields stands for a mapping in which each keeps its name."""
    given = None if given == [] else from_text(given)
    return given if given is None or isinstance(given, Mapping) else {str(name): name for name in listed(given)}


def _texts(given: Any) -> Any:
    if isinstance(given, Mapping) and None in given.values():
        raise ValueError('YAML reads this as a mapping. Put quotes around a pattern, as in "{title}: {body}"')
    if isinstance(given, list) and len(given) != 2:
        raise ValueError('a list names the two texts of a pair. Name one field, or join several as in "{a} {b} {c}"')
    return given


Text = Annotated[str, Field(min_length=1)]
Location = Annotated[Text, AfterValidator(_location)]
Documents = Literal["file", "line", "paragraph"]
Separator = Annotated[Text | None, BeforeValidator(from_text)]
Encoding = Annotated[Annotated[Text, AfterValidator(_encoding)] | None, BeforeValidator(from_text)]
Mark = Annotated[StrictBool | Text, BeforeValidator(from_text)]
Seed = Annotated[bool | int, BeforeValidator(_seed)]
Count = Annotated[int, Field(gt=0, lt=1 << 31), BeforeValidator(not_boolean)]
MaybeCount = Annotated[Count | None, BeforeValidator(from_text)]
Texts = Annotated[
    Annotated[Text, Tag("")]
    | Annotated[dict[Text, Text], Field(min_length=1), Tag(" ")]
    | Annotated[list[Text], Field(min_length=2, max_length=2), Tag("  ")],
    Discriminator(lambda given: " " if isinstance(given, Mapping) else "  " if isinstance(given, list) else ""),
    BeforeValidator(_texts),
]
Fields = Annotated[
    Annotated[dict[Text, Text], Field(min_length=1)] | None,
    BeforeValidator(_by_name, json_schema_input_type=list[Text] | dict[Text, Text] | None),
]
Expression = Annotated[Text | None, BeforeValidator(lambda given: None if given == "null" else given)]
Size = Annotated[int, BeforeValidator(_size), WithJsonSchema({"type": ["string", "integer"]})]
TokenCount = Annotated[int | None, BeforeValidator(_tokens), WithJsonSchema({"type": ["string", "number", "null"]})]


def require_known_keys(given: Any, keys: list[str], what: str = "key") -> None:
    for key in given if isinstance(given, Mapping) else ():
        if key not in keys:
            nearest = difflib.get_close_matches(str(key).lower(), keys, n=1)
            cure = f"Did you mean `{nearest[0]}`?" if nearest else f"The {what}s are: {', '.join(keys) or 'none'}"
            raise ValueError(f"unknown {what} `{shown(str(key))[1:-1]}`. {cure}")


class Section(BaseModel):
    # Most sections are only ever checked as a part of the config, and so need no validator of their own.
    model_config = ConfigDict(
        extra="forbid", frozen=True, serialize_by_alias=True, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, given: Any) -> Any:
        require_known_keys(given, [field.alias or name for name, field in cls.model_fields.items()])
        return given


def dataclass_from(kind: type[_Step], given: Any) -> _Step:
    """Return the dataclass with these settings, as `Step.parse` describes. Raises ValueError."""
    keys = [member.name for member in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    if not (given is None or isinstance(given, Mapping) or keys):
        raise ValueError("it has no settings. Give its name alone")
    given = {} if given is None else given if isinstance(given, Mapping) else {keys[0]: given}
    require_known_keys(given, keys)
    return TypeAdapter(kind).validate_python(given) if keys else kind()
