"""Runs a chat template as transformers does. A template is someone else's code, so it runs in Jinja's sandbox."""

import json
import secrets
from collections.abc import Mapping
from datetime import datetime
from types import BuiltinMethodType
from typing import Any, ClassVar, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from shardsmith.chat.messages import Message
from shardsmith.core.errors import InputError
from shardsmith.sources.faults import RecordError

_DICT_NAMES = frozenset(dir(dict))
_READING_METHODS: dict[type, set[str]] = {
    dict: {"get", "items", "keys", "values"},
    str: {"startswith", "endswith", "split", "strip", "lstrip", "rstrip", "replace", "lower", "upper"},
}
_LOOP_NAMES = frozenset({"first", "last", "index", "index0", "length", "previtem", "nextitem"})


def new_mark() -> str:
    """A string that no text holds. It has only digits, so `tojson`, `trim` and `lower` leave it as it is."""
    return f"{secrets.randbelow(10**30):030d}"


GENERATION = new_mark()
"""Stands in the output at both ends of a `{% generation %}` block."""


class Template:
    """`name` is for messages. `variables` are the special tokens."""

    def __init__(self, source: str, name: str, variables: Mapping[str, str], date: str) -> None:
        environment = _Sandbox(trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, loopcontrols])
        environment.filters["tojson"] = _tojson
        try:
            self._template = environment.from_string(source)
        except jinja2.TemplateSyntaxError as error:
            problem = f"is not a valid Jinja template ({str(error.message).rstrip('.')})"
            raise InputError(name, problem, "Correct it", f"line {error.lineno}") from None
        self.name, self.has_tags = name, environment.has_tags
        functions = {"raise_exception": _raise_exception, "strftime_now": datetime.fromisoformat(date).strftime}
        self._variables = {**environment.globals, **functions, **variables, "documents": None}

    def render(self, messages: list[Message], tools: Any = None, add_generation_prompt: bool = False) -> str:
        """Raises RecordError. `Template.render` would merge the globals anew each time, which takes as long again."""
        template = self._template
        given = {**self._variables, "messages": messages, "tools": tools}
        given["add_generation_prompt"] = add_generation_prompt
        try:
            return "".join(template.root_render_func(Context(template.environment, given, None, template.blocks)))
        except Exception as error:
            problem = f"the chat template fails on it ({str(error).rstrip('.')[:300] or type(error).__name__})"
            raise RecordError(problem, "Correct the conversation, or name another `template`") from None


class _Sandbox(ImmutableSandboxedEnvironment):
    """Answers the commonest requests at once, with what the sandbox would answer after all its checks."""

    has_tags = False

    def getattr(self, obj: Any, attribute: str) -> Any:
        kind = type(obj)
        if kind is dict and attribute not in _DICT_NAMES:
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        if (kind is LoopContext and attribute in _LOOP_NAMES) or attribute in _READING_METHODS.get(kind, ()):
            return getattr(obj, attribute)
        if kind is Namespace and attribute[:1] != "_":
            value = getattr(obj, attribute, None)
            if type(value) in (bool, int, str):
                return value
        return super().getattr(obj, attribute)

    def call(self, context: Context, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        is_method = type(function) is BuiltinMethodType
        if is_method and function.__name__ in _READING_METHODS.get(type(function.__self__), ()):
            keywords.pop("_loop_vars", None)
            keywords.pop("_block_vars", None)
            return function(*arguments, **keywords)
        return super().call(context, function, *arguments, **keywords)


class _Generation(Extension):
    tags: ClassVar[set[str]] = {"generation"}  # type: ignore[misc]

    def parse(self, parser: Parser) -> nodes.Node:
        assert isinstance(self.environment, _Sandbox)
        self.environment.has_tags = True
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        start, end = (nodes.Output([nodes.TemplateData(GENERATION)]) for _ in range(2))
        return nodes.Scope([start, *body, end]).set_lineno(line)


def _raise_exception(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _tojson(
    value: Any, ensure_ascii: bool = False, indent: Any = None, separators: Any = None, sort_keys: bool = False
) -> str:
    """Jinja's own would escape HTML, and sort the keys."""
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys)
