"""The key `steps`: a list in which each item names a step, with its settings."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ValidationError

from shardsmith import steps
from shardsmith.engine import problems
from shardsmith.engine.settings import from_text, listed, require_known_keys, shown

if TYPE_CHECKING:
    from shardsmith.engine.step import Step

_NOT_STEPS = {
    "filters": "List each filter as a step, as in [fineweb, {length: {min_chars: 200}}]",
    "tokenize": "Tokenizing follows the steps, as the top-level key `tokenizer` says",
    **dict.fromkeys(("limit", "keep", "max_length", "validation", "shuffle"), "Move it to the top level of the config"),
}
"""The cures for names that the manual shows in one order with the steps."""


def step_of(item: Mapping[str, Any]) -> "Step":
    """Return a new step for an item of the list. Raises ValueError."""
    ((name, given),) = item.items()
    if name in _NOT_STEPS and name not in steps.names():
        raise ValueError(f"`{name}` is no step. {_NOT_STEPS[name]}")
    require_known_keys(item, steps.names(), "step")
    try:
        return steps.named(name).parse(given)
    except ValidationError as error:
        raise ValueError(problems.describe(error, f"the step `{name}`")) from None
    except ValueError as error:
        raise ValueError(f"the step `{name}`: {error}") from None


def _as_mapping(item: Any) -> Any:
    if isinstance(item, str):
        return {item: None}
    if not isinstance(item, Mapping) or len(item) != 1:
        raise ValueError(
            f"{shown(item)} will not do. Each item is one step: a name, or a name with its settings, as in "
            "[fineweb, {dedup: near}]. In YAML's longer form, indent the settings under the name"
        )
    return item


def _checked(item: dict[str, Any]) -> dict[str, Any]:
    step_of(item)
    return item


def _as_list(given: Any) -> Any:
    return [] if from_text(given) is None else listed(given)


_Item = Annotated[
    dict[str, Any], BeforeValidator(_as_mapping, json_schema_input_type=str | dict[str, Any]), AfterValidator(_checked)
]
StepList = Annotated[list[_Item], BeforeValidator(_as_list)]
