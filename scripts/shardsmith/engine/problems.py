"""Says in plain words what pydantic has found wrong with a config."""

from typing import Any

from pydantic import ValidationError

from shardsmith.engine.settings import Section, shown


def describe(error: ValidationError, origin: str) -> str:
    """A line for each key that is at fault."""
    problems: dict[str, str] = {}
    for problem in error.errors():
        problems.setdefault(_place(problem["loc"]), _explain(problem))
    return "\n".join(f"{origin}{f', `{place}`' if place else ''}: {text}" for place, text in problems.items())


def _place(location: tuple[int | str, ...]) -> str:
    """Like input[0].split, without the names that pydantic gives to the branches of a union."""
    keys = {info.alias or key for section in Section.__subclasses__() for key, info in section.model_fields.items()}
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" if step in keys else "" for step in location)
    return "".join(steps).lstrip(".")


def _explain(problem: Any) -> str:
    if problem["type"] == "missing":
        return "missing. Add this key."
    if problem["type"] == "value_error":
        text = str(problem["ctx"]["error"])
        return text if text.endswith((".", "?")) else f"{text}."
    given = problem["input"]
    if given is None:
        return "has no value. Give one, or leave the key out."
    if problem["type"] == "bool_type":
        quoting = " Put quotes around a token with brackets." if isinstance(given, list | dict) else ""
        return f"{shown(given)} will not do. It should be true, false or a token.{quoting}"
    if problem["type"] == "string_type":
        seen = f"{given}".lower() if isinstance(given, bool) else f"a {type(given).__name__}"
        return f"YAML reads this as {seen}, not as text. Give one value, with quotes around it."
    if problem["type"] in ("model_type", "dict_type"):
        return f"{shown(given)} will not do. It should be a mapping, as in {{key: value}}."
    if problem["type"] == "string_pattern_mismatch":
        return f"{shown(given)} will not do. It should have only letters, digits, _ and -."
    return f"{shown(given)} will not do. {problem['msg'].replace('Input should', 'It should')}."
