"""Makes a template charge its budget: in its loops and output, and for what its filters, methods and operators make."""

import re
from collections.abc import Callable, Iterator, Sized
from functools import wraps
from math import prod
from typing import Any

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from shardsmith.chat.budget import SHORT, Budget, Overrun

MOST_BITS = 16_384
OPERATORS = frozenset({"*", "**", "%"})
"""Their result can be far larger than their operands, so it is estimated before it is made."""

_FREE_FILTERS = {"abs", "attr", "count", "d", "default", "first", "items", "last", "length", "random"}
_LIST_FILTERS = {"batch", "dictsort", "groupby", "list", "map", "max", "min", "reject", "rejectattr", "reverse"}
_LIST_FILTERS |= {"select", "selectattr", "slice", "sort", "sum", "unique"}
"""These visit the items of a value. The others make text of all of it."""
_SIZED_BY_NUMBERS = {"batch", "center", "ljust", "rjust", "slice", "to_bytes", "zfill", "generate_lorem_ipsum"}
_INSERTING = {"expandtabs", "indent", "join", "replace", "tojson", "translate", "urlize", "wordwrap"}
GROWING = frozenset({*_SIZED_BY_NUMBERS, *_INSERTING, "format", "format_map", "round"})
"""The filters, methods and functions whose result is estimated before it is made."""
_PERCENT_FIELD, _BRACE_FIELD = re.compile(r"%(?:\([^)]*\))?([-+#*. \d]*)"), re.compile(r"{[^{}:]*(?::([^}]*))?")


class Metered(NodeTransformer):
    """Puts the budget's filters into a parsed template. They have a space in their names, so no template calls them.

    `+` and `~` grow a value only by as many times as they are written, so a chain of them is charged once, afterwards.
    """

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self._with_step(node)
        if node.test:
            node.test = nodes.And(_filtered(nodes.Const(None), "step"), node.test)
        return node

    def _with_step(self, node: nodes.For | nodes.Macro | nodes.CallBlock | nodes.Block) -> nodes.Node:
        self.generic_visit(node)
        node.body.insert(0, nodes.ExprStmt(_filtered(nodes.Const(None), "step"), lineno=node.lineno))
        return node

    visit_Macro = visit_CallBlock = visit_Block = _with_step

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        texts = list(map(_constant_text, node.nodes))
        beside = sum(map(len, filter(None, texts)))
        for place in [place for place, text in enumerate(texts) if text is None] or range(len(texts))[:1]:
            node.nodes[place] = _filtered(self._operands(node.nodes[place]), "write", nodes.Const(beside))
            beside = 0
        return node

    def visit_Add(self, node: nodes.Add | nodes.Concat) -> nodes.Node:
        is_number = isinstance(node, nodes.Add) and isinstance(getattr(node.right, "value", None), int)
        return self._operands(node) if is_number else _filtered(self._operands(node), "made")

    visit_Concat = visit_Add

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Node:
        self.generic_visit(node)
        return _filtered(node, "made") if isinstance(node.arg, nodes.Slice) else node

    def visit_Operand(self, node: nodes.Operand) -> nodes.Node:
        self.generic_visit(node)
        if node.op in ("in", "notin") and not isinstance(node.expr, nodes.Literal):
            node.expr = _filtered(node.expr, "made")  # A search costs about as much as a copy.
        return node

    def _operands(self, node: Any) -> Any:
        """Visits an expression without charging for the chain of `+` or `~` that it may be."""
        if isinstance(node, nodes.Add):
            node.left, node.right = self._operands(node.left), self.visit(node.right)
        elif isinstance(node, nodes.Concat):
            node.nodes = [own if _constant_text(own) else _filtered(self.visit(own), "printed") for own in node.nodes]
        else:
            return self.visit(node)
        return node


def metered_filters(filters: dict[str, Any], budget: Budget) -> dict[str, Any]:
    own = {f"budget {name}": getattr(budget, name) for name in ("step", "made", "printed", "write")}
    return own | {name: it if name in _FREE_FILTERS else _metered(name, it, budget) for name, it in filters.items()}


def _metered(name: str, function: Callable[..., Any], budget: Budget) -> Callable[..., Any]:
    place = int(hasattr(function, "jinja_pass_arg"))  # Jinja then passes its context or environment first.
    visits_items, grows = name in _LIST_FILTERS, name in GROWING

    @wraps(function)
    def metered(*arguments: Any, **keywords: Any) -> Any:
        value = arguments[place]
        if visits_items:
            budget.spend(len(value) if isinstance(value, Sized) else 1)
        elif name == "join" and isinstance(value, Iterator):
            value = list(value)
            arguments = *arguments[:place], value, *arguments[place + 1 :]
        if grows:
            allow_growth(budget, name, value, [*arguments[place + 1 :], *keywords.values()], "%")
        elif not visits_items and type(value) is not str:
            budget.measure(value)
        result = function(*arguments, **keywords)
        if isinstance(value, str):
            budget.allow(max(len(value), len(result) if isinstance(result, str) else 0))
        return result

    def trim(value: Any, chars: str | None = None) -> Any:
        """Most templates trim every message, so this is kept quick."""
        return value.strip(chars) if type(value) is str and len(value) < SHORT else metered(value, chars)

    return trim if name == "trim" else metered


def allow_call(budget: Budget, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    """Charges for a method or a function. Returns the arguments, in which an iterator may have become a list."""
    name = getattr(function, "__name__", "")
    value = getattr(getattr(function, "__wrapped__", function), "__self__", None)  # The sandbox wraps `format`.
    if name == "join" and len(arguments) == 1:
        arguments = (list(arguments[0]),)
        allow_growth(budget, name, arguments[0], [value])
    elif name == "format_map" and arguments and isinstance(arguments[0], dict):
        allow_growth(budget, name, value, list(arguments[0].values()))
    elif name in GROWING:
        allow_growth(budget, name, value, [*arguments, *keywords.values()])
    elif isinstance(value, (str, bytes, list, tuple)):
        budget.allow(len(value))
    return arguments


def allow_operator(budget: Budget, operator: str, left: Any, right: Any) -> None:
    if isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length() + right.bit_length()
        if operator == "**":
            bits = (left.bit_length() - 1) * right
        if bits > MOST_BITS:
            raise Overrun(f"makes a number with more than the limit of {MOST_BITS:,} bits")
    elif operator == "*" and (isinstance(left, int) or isinstance(right, int)):
        times, value = (left, right) if isinstance(left, int) else (right, left)
        budget.allow(max(times, 0) * budget.measure(value).characters)
    elif operator == "%" and isinstance(left, (str, bytes)):
        allow_growth(budget, "format", left, list(right) if isinstance(right, tuple) else [right], "%")


def allow_growth(budget: Budget, name: str, value: Any, others: list[Any], style: str = "{") -> None:
    """Charges an estimate of what a filter or method of `value` will make. `style` starts a field in a format."""
    size, numbers = budget.measure(value), [abs(own) for own in others if isinstance(own, int)]
    if not others:
        return
    if name == "round":
        allow_operator(budget, "**", 10, max(numbers, default=0))
    elif name in _SIZED_BY_NUMBERS:
        budget.allow(prod(filter(None, numbers)))
    elif name in _INSERTING:
        widths = [budget.measure(own).characters for own in others[name == "replace" :]]
        if name in ("expandtabs", "indent", "tojson"):
            widths += numbers
        places = size.items * size.depth + 1 if name == "tojson" else _places(name, value, others)
        budget.allow(places * max(widths, default=0))
    else:
        fields = (_PERCENT_FIELD if style == "%" else _BRACE_FIELD).findall(str(value))
        widths = [int(digits[:20]) for field in fields for digits in re.findall(r"[1-9]\d*", field)]
        widths += [max(numbers, default=0) for field in fields if "*" in field or "{" in field]
        longest = max((budget.measure(own).characters for own in others), default=0)
        budget.allow(sum(widths) + len(fields) * longest)


def _places(name: str, value: Any, others: list[Any]) -> int:
    """At how many places a filter or method may insert its argument."""
    if name == "join":
        return len(value) if isinstance(value, Sized) else 0
    if name == "wordwrap" and not any(isinstance(own, str) for own in others):
        return 0
    sought = {"replace": str(others[0]), "indent": "\n", "expandtabs": "\t"}.get(name, "")
    return str(value).count(sought) + 1


def _constant_text(node: nodes.Node) -> str | None:
    text = node.data if isinstance(node, nodes.TemplateData) else getattr(node, "value", None)
    return text if isinstance(text, str) else None


def _filtered(node: nodes.Expr, name: str, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, f"budget {name}", list(arguments), [], None, None, lineno=node.lineno)
