"""The settings of `dedup`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag

from shardsmith.engine.settings import Section, shown


def _threshold(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError(f"{str(given).lower()} will not do. Give a similarity from 0.5 to 1, or write `dedup: near`")
    return given


class Near(Section):
    """Drops near-copies as well as exact ones."""

    near: Annotated[float, BeforeValidator(_threshold)] = Field(
        0.8, ge=0.5, le=1, description="The Jaccard similarity of word 5-grams from which a document is a near-copy."
    )


def _dedup(given: Any) -> Any:
    if given == "near":
        return {}
    if isinstance(given, Mapping | Near) or given in (True, False):
        return given
    if isinstance(given, str) and given.lower() in ("true", "false", "yes", "no", "on", "off", *"tfyn01"):
        return given
    raise ValueError(f"{shown(given)} will not do. It should be true, false, near or a threshold, as in {{near: 0.8}}")


Dedup = Annotated[
    Annotated[bool, Tag("")] | Annotated[Near, Tag(" ")],
    Discriminator(lambda given: " " if isinstance(given, Mapping | Near) else ""),
    BeforeValidator(_dedup, json_schema_input_type=bool | Literal["near"] | Near),
]
