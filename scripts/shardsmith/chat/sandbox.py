"""Runs a chat template as transformers does. A template is someone else's code, so it runs in Jinja's sandbox."""

import json
import re
import secrets
from collections.abc import Mapping
from copy import copy
from datetime import datetime
from types import BuiltinMethodType
from typing import Any, ClassVar, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from shardsmith.chat import metering
from shardsmith.chat.budget import SHORT, Budget, Overrun, size_of
from shardsmith.chat.messages import Message
from shardsmith.core.errors import InputError
from shardsmith.sources.faults import RecordError

_DICT_NAMES = frozenset(dir(dict))
_READING_METHODS: dict[type, set[str]] = {
    dict: {"get", "items", "keys", "values"},
    str: {"startswith", "endswith", "split", "strip", "lstrip", "rstrip", "replace", "lower", "upper"},
}
_LOOP_NAMES = frozenset({"first", "last", "index", "index0", "length", "previtem", "nextitem"})
_DEEP = 32
"""A conversation that is nested so deeply may be to blame for a recursion that is too deep."""


def new_mark() -> str:
    """A string that no text holds. It has only digits, so `tojson`, `trim` and `lower` leave it as it is."""
    return f"{secrets.randbelow(10**30):030d}"


GENERATION = new_mark()
"""Stands in the output at both ends of a `{% generation %}` block."""


class RunawayTemplate(InputError):
    """A template has passed a limit. That is no fault of a record, so `on_error: skip` does not apply."""

    def __init__(self, file: str, problem: str, cure: str = "", place: str | None = None) -> None:
        super().__init__(file, problem, cure or "Correct the template, or name another `template`", place)


class Template:
    """`name` is for messages. `variables` are the special tokens."""

    def __init__(self, source: str, name: str, variables: Mapping[str, str], date: str) -> None:
        environment = _Sandbox(trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, loopcontrols])
        environment.filters["tojson"] = _tojson
        self._budget = environment.budget = Budget()
        environment.filters = metering.metered_filters(environment.filters, self._budget)
        try:
            tree = metering.Metered().visit(environment.parse(source))
            self._template = environment.from_string(tree.set_environment(environment))
        except (RecursionError, SyntaxError):
            raise InputError(name, "is nested too deeply for Jinja", "Simplify it") from None
        except jinja2.TemplateSyntaxError as error:
            problem = f"is not a valid Jinja template ({str(error.message).rstrip('.')})"
            raise InputError(name, problem, "Correct it", f"line {error.lineno}") from None
        self.name, self.has_tags = name, environment.has_tags
        self.words = frozenset(re.findall(r"\w+", source))
        """A variable or a key that is not among these has no effect."""
        functions = {"raise_exception": _raise_exception, "strftime_now": datetime.fromisoformat(date).strftime}
        self._variables: dict[str, Any] = {**environment.globals, **functions, **variables, "documents": None}

    def with_variables(self, variables: Mapping[str, Any]) -> "Template":
        other = copy(self)
        other._variables = {**self._variables, **variables}
        return other

    def render(
        self,
        messages: list[Message],
        tools: Any = None,
        add_generation_prompt: bool = False,
        variables: Mapping[str, Any] | None = None,
    ) -> str:
        """Raises RecordError or RunawayTemplate.

        Jinja's own `render` would merge the globals anew each time, which takes as long again.
        """
        template = self._template
        self._budget.start(messages, [tools, variables] if variables else tools)
        given = {**self._variables, **(variables or {}), "messages": messages, "tools": tools}
        given["add_generation_prompt"] = add_generation_prompt
        try:
            return "".join(template.root_render_func(Context(template.environment, given, None, template.blocks)))
        except Overrun as overrun:
            raise RunawayTemplate(self.name, str(overrun)) from None
        except MemoryError:  # As a bad record, it would make the result depend on the machine.
            raise RunawayTemplate(self.name, "runs out of memory") from None
        except Exception as error:
            if isinstance(error, RecursionError) and size_of([messages, tools]).depth < _DEEP:
                raise RunawayTemplate(self.name, "recurses deeper than Python's limit") from None
            problem = f"the chat template fails on it ({str(error).rstrip('.')[:300] or type(error).__name__})"
            raise RecordError(problem, "Correct the conversation, or name another `template`") from None


class _Sandbox(ImmutableSandboxedEnvironment):
    """Answers the commonest requests at once, with what the sandbox would answer after all its checks."""

    has_tags = False
    budget: Budget
    intercepted_binops = metering.OPERATORS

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
        kind, budget = type(function), self.budget
        if keywords:  # Only functions that take Jinja's context need these, and a template has none.
            keywords.pop("_loop_vars", None)
            keywords.pop("_block_vars", None)
        if kind is Macro:
            written = budget.written
            text = function(context.eval_ctx, *arguments, **keywords)
            budget.allow(len(text))
            budget.written = written  # The text counts as output again where the caller writes it.
            return text
        if kind is BuiltinMethodType and function.__name__ in _READING_METHODS.get(type(function.__self__), ()):
            if len(function.__self__) >= SHORT or function.__name__ in metering.GROWING:
                metering.allow_call(budget, function, arguments, keywords)
            return function(*arguments, **keywords)
        arguments = metering.allow_call(budget, function, arguments, keywords)
        return budget.made(context, super().call(context, function, *arguments, **keywords))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator != "%" or type(left) is not int:
            metering.allow_operator(self.budget, operator, left, right)
        return self.binop_table[operator](left, right)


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
