"""Writes the references of the config, the steps and the Python API from the code: python docs/reference/generate.py

A setting is described by its field's `description`, or by a docstring below it. Such a docstring also covers the
fields without a description just above, and they then share a row.
"""

import ast
import inspect
import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter

import shardsmith
from shardsmith import steps
from shardsmith.dataset.reading.feed import Feed
from shardsmith.pipeline.config import Config
from shardsmith.steps.decontaminate.settings import EvaluationSet
from shardsmith.steps.dedup.settings import DedupSettings, SeenSet
from shardsmith.steps.examples.settings import Chat, Pair
from shardsmith.steps.filters import settings as filters
from shardsmith.steps.read.settings import Source
from shardsmith.steps.score.settings import LikedSet, ScoreSettings
from shardsmith.steps.tokenize.settings import RankFile, Training
from shardsmith.steps.top.settings import TopSettings
from shardsmith.steps.transform.settings import Call, JobResources

COMMAND = "python docs/reference/generate.py"
GROUPS = {
    "Input": (
        "[Inputs](../inputs.md) and [the config](../config.md)",
        "input text documents separator encoding kind json_field json_orient csv_escape csv_columns on_error limit",
    ),
    "Cleaning": (
        "[Steps](../steps.md) and [their settings](steps.md)",
        "steps plugins where transform filters decontaminate dedup",
    ),
    "Tokenizing": (
        "[Tokenizers](../tokenizers.md) and [fine-tuning](../fine-tuning.md)",
        "tokenizer engine bos eos newline parse_special_tokens chat prompt completion max_length overlong",
    ),
    "Output": (
        "[Pretraining](../pretraining.md) and [formats](../formats.md)",
        "output formats shard_size columns keep sequence_length packing pad_id validation token_budget shuffle",
    ),
}
"""The guides to each group of top-level keys, and those keys. The others are the options of formats."""
MAPPINGS = {"Source": Source, "Training": Training, "Rank file": RankFile, "Chat": Chat, "Pair": Pair}
SETTINGS = {
    "transform": {"": Call, "`resources`": JobResources},
    "dedup": {"": DedupSettings, "Each item of `against`": SeenSet},
    "score": {"": ScoreSettings, "Each item of `like`": LikedSet},
    "decontaminate": {"": EvaluationSet},
    "top": {"": TopSettings},
}
"""The models of the steps that are neither a filter nor a dataclass of their own settings."""
LINKS = {
    **{kind.__name__: f"[{title.lower()}](#{title.lower().replace(' ', '-')})" for title, kind in MAPPINGS.items()},
    "Call": "[mapping](steps.md#transform)",
    "DedupSettings": "[mapping](steps.md#dedup)",
    "EvaluationSet": "[test set](steps.md#decontaminate)",
    "Filter": "[filter](steps.md#fineweb)",
}
TYPES = {"string": "text", "integer": "integer", "number": "number", "boolean": "boolean", "object": "mapping"}


def pages() -> dict[str, str]:
    """Return each page by its file's name."""
    made = {"config.md": config_page(), "steps.md": steps_page(), "api.md": api_page()}
    note = f"<!-- Generated from the code by `{COMMAND}`. -->"
    return {name: "\n\n".join([next(blocks), note, *filter(None, blocks)]) + "\n" for name, blocks in made.items()}


def config_page() -> Iterator[str]:
    yield "# Config reference"
    yield "[The config](../config.md) explains how to write one, and [rare cases](rare-cases.md) have their own page."
    rest = dict(keys_of(Config))
    for title, (guides, names) in GROUPS.items():
        yield f"## {title}\n\nGuides: {guides}."
        yield table(Config, {name: rest.pop(name) for name in names.split()})
    yield "## Format options\n\nEach goes under its format's name, as in `lmdb: {merge: true}`."
    options = {name: Config.model_fields[name].annotation for name in rest}
    yield "\n".join([HEAD, *(row for name, kind in options.items() for row in rows(kind, keys_of(kind), f"{name}."))])
    for title, kind in MAPPINGS.items():
        yield f"## {title}\n\n{summary(kind)}"
        yield from settings(kind)


def steps_page() -> Iterator[str]:
    yield "# Step reference"
    yield (
        "An item of [`steps`](../steps.md) is a name, or a name with its settings, as in `{length: {min_words: 50}}`. "
        "Most steps also take their first setting alone, as in `{extract: trafilatura}`. "
        "In a [filter](../curation.md#filters), `null` switches a threshold off."
    )
    for name in steps.names():
        is_filter = name in filters.Filter.model_fields
        kind = filters.Filter.model_fields[name].annotation.__args__[0] if is_filter else steps.named(name)
        yield f"## {name}\n\n{summary(kind)}"
        if kind is filters.Fineweb:
            yield f"They are {', '.join(f'[`{own}`](#{own})' for own in kind.model_fields)}."
        elif kind is filters.Fineweb2:
            yield table(kind, {"language": keys_of(kind)["language"]})
            yield "It also takes the settings of `gopher_repetition`, `gopher_quality` and `fineweb_quality`."
        elif name in SETTINGS:
            for title, model in SETTINGS[name].items():
                yield title and f"{title} takes:"
                yield from settings(model)
        elif is_filter or hasattr(kind, "__dataclass_fields__"):
            yield from settings(kind)


def api_page() -> Iterator[str]:
    yield "# Python API"
    yield "These are the names in `shardsmith`. [Reading](../reading.md) shows them in use."
    for name in sorted(shardsmith.__all__, key=lambda name: name[0].isupper()):
        thing = getattr(shardsmith, name)
        is_called = thing not in (shardsmith.Dataset, shardsmith.ShardsmithError)
        yield f"## {name}"
        yield f"`{name}{signature(thing)}`" if is_called else ""
        yield summary(thing)
        yield members(thing) if inspect.isclass(thing) else ""
    yield "## Stream and Windows\n\nThese iterables come from `Dataset.stream` and `Dataset.windows`."
    yield members(Feed)


def members(kind: type) -> str:
    items = []
    for name, member in vars(kind).items():
        if not name.startswith("_") and name not in ("from_data_set", "model_file"):  # These serve our own commands.
            called = "" if isinstance(member, property | cached_property) else signature(getattr(kind, name))
            items.append(f"- `{name}{called}`  \n  {summary(member)}")
    return "\n".join(items)


def signature(function: Any) -> str:
    whole = inspect.signature(function)
    bare = [own.replace(annotation=own.empty) for own in whole.parameters.values() if own.name != "self"]
    result = "" if whole.return_annotation in (None, "None") else str(whole.return_annotation)
    return str(inspect.Signature(bare)).replace("'", '"') + re.sub(r"(?:\w+\.)+|~_", "", result and f" -> {result}")


def summary(thing: Any) -> str:
    if not thing.__doc__:
        raise ValueError(f"{thing} needs a docstring.")
    return " ".join(thing.__doc__.split())


HEAD = "| key | type | default | meaning |\n|---|---|---|---|"


@cache
def keys_of(kind: Any) -> dict[str, dict[str, Any]]:
    schema = TypeAdapter(kind).json_schema()
    required = schema.get("required", ())
    return {name: key | {"is_required": name in required} for name, key in schema["properties"].items()}


def settings(kind: Any) -> Iterator[str]:
    """Keys that only repeat one of the top level are named, and not described again."""
    keys, top = keys_of(kind), keys_of(Config)
    described = docstrings(kind)
    same = [
        name
        for name, key in keys.items()
        if name in top and name not in described and key.get("description") in (None, top[name].get("description"))
    ]
    yield table(kind, {name: key for name, key in keys.items() if name not in same})
    yield same and f"It also takes the top-level keys {', '.join(f'`{name}`' for name in same)}."


def table(kind: Any, keys: dict[str, dict[str, Any]]) -> str:
    return "\n".join([HEAD, *rows(kind, keys)])


def rows(kind: Any, keys: dict[str, dict[str, Any]], prefix: str = "") -> Iterator[str]:
    described, group = docstrings(kind), {}
    for name, key in keys.items():
        group[name] = key
        if meaning := key.get("description") or described.get(name):
            names = ", ".join(f"`{prefix}{own}`" for own in group)
            types = ", ".join(dict.fromkeys(word for own in group.values() for word in types_of(own)))
            defaults = list(map(default_of, group.values()))
            shown = defaults[0] if len(set(defaults)) == 1 else ", ".join(defaults)
            yield "| " + " | ".join(cell.replace("|", r"\|") for cell in (names, types, shown, meaning)) + " |"
            group = {}
    if group:
        raise ValueError(f"{kind.__name__} needs a description of {', '.join(group)}.")


def docstrings(kind: type) -> dict[str, str]:
    """Return the docstrings of a class's fields, by their keys in a config."""
    aliases = {name: field.alias for name, field in getattr(kind, "model_fields", {}).items()}
    found = {}
    for own in reversed(kind.__mro__):
        if own.__module__.startswith("shardsmith.steps."):
            for field, below in pairwise(ast.parse(inspect.getsource(own)).body[0].body):
                if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
                    found[aliases.get(field.target.id) or field.target.id] = below.value.value
    return found


def types_of(key: dict[str, Any]) -> list[str]:
    if choices := key.get("anyOf") or key.get("oneOf"):
        return list(dict.fromkeys(word for choice in choices for word in types_of(choice)))
    if "$ref" in key:
        return [LINKS.get(key["$ref"].rpartition("/")[2], "mapping")]
    if "enum" in key or "const" in key:
        return [f"`{value}`" for value in key.get("enum") or [key["const"]]]
    kinds = key.get("type", "array")
    return [TYPES.get(kind, "list") for kind in ([kinds] if isinstance(kinds, str) else kinds) if kind != "null"]


def default_of(key: dict[str, Any]) -> str:
    value = key.get("default")
    if key["is_required"] or value is None or isinstance(value, dict) or value == []:
        return "required" if key["is_required"] else ""
    text = yaml.safe_dump(value, default_flow_style=True, width=200).removesuffix("...\n").strip()
    return "`" + re.sub(r"^'(.*)'$", r"\1", text) + "`"


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text)
