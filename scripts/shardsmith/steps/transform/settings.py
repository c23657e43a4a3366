"""The settings of `transform`. Cheap to import."""

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, JsonValue, Tag

from shardsmith.engine.resources import Resources
from shardsmith.engine.settings import Count, Section, Text, from_text, not_boolean, shown

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.pipeline.config import Config


def _name_of_code(name: str) -> str:
    path, _, function = name.rpartition(":")
    if not (path and function.isidentifier()):
        raise ValueError(f"{shown(name)} will not do. Name a file and a function or class in it, as in tidy.py:clean")
    return name


def type_named(name: str) -> "pa.DataType":
    import pyarrow as pa

    if match := re.fullmatch(r"list<(.+)>", name):
        return pa.list_(type_named(match[1]))
    try:
        return pa.type_for_alias(name)
    except ValueError:
        raise ValueError(
            f"{shown(name)} is no type. Use one such as float32, float64, int64, bool, string or list<float32>"
        ) from None


def _name_of_type(name: str) -> str:
    type_named(name)
    return name


TypeName = Annotated[Text, AfterValidator(_name_of_type)]
CodeName = Annotated[Text, AfterValidator(_name_of_code)]


class JobResources(Section):
    threads: Count = Field(default=1, description="The cores of each job.")
    mem_mb: Count | None = Field(default=None, description="The memory of each job.")
    gpu: Annotated[int, Field(ge=0), BeforeValidator(not_boolean)] = Field(
        default=0, description="The GPUs of each job."
    )

    def resources(self) -> Resources:
        return Resources(self.threads, self.mem_mb, self.gpu)


class Call(Section):
    call: CodeName = Field(description="A file, and a function or class in it, as in edu.py:Scorer.")
    settings: dict[str, JsonValue] = Field({}, alias="with", description="Its keyword arguments.")
    adds: dict[Text, TypeName] | None = Field(
        None, description="The columns that it adds, with their Arrow types. Planning then does not try it."
    )
    resources: JobResources = Field(JobResources(), description="What each of its jobs needs.")

    @property
    def file(self) -> str:
        return self.call.rpartition(":")[0]


def call_of(given: Any) -> Call:
    """Raises ValueError."""
    return given if isinstance(given, Call) else Call.model_validate(given if _is_long(given) else {"call": given})


def calls_in(config: "Config") -> Iterator[Call]:
    """Return every transform of the config and of its sources, whether it is a key or one of `steps`."""
    items = [*config.steps, *(item for source in config.input for item in source.steps)]
    keys = [config.transform, *(source.transform for source in config.input)]
    return map(call_of, filter(None, [*keys, *(item.get("transform") for item in items)]))


def _is_long(given: Any) -> bool:
    return isinstance(given, Mapping | Call)


_Either = Annotated[
    Annotated[CodeName, Tag("")] | Annotated[Call, Tag(" ")], Discriminator(lambda given: " " * _is_long(given))
]
Transform = Annotated[_Either | None, BeforeValidator(from_text)]
