"""The expressions of `where`: a subset of Python's, parsed by `ast` and run by Arrow. Nothing is passed to `eval`."""

import ast
import sys
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from shardsmith.core import arrays
from shardsmith.core.errors import FieldError
from shardsmith.engine import fields
from shardsmith.sources import columns

_COMPARISONS = {
    ast.Eq: pc.equal,
    ast.NotEq: pc.not_equal,
    ast.Lt: pc.less,
    ast.LtE: pc.less_equal,
    ast.Gt: pc.greater,
    ast.GtE: pc.greater_equal,
}
_ALLOWED = "Use fields, constants, comparisons, `and`, `or`, `not`, `in`, `is None` and `len()`"

Value: TypeAlias = pa.Array | str | bytes | float | bool
"""A field or a function of one, or else a constant."""


class Threshold(NamedTuple):
    path: str
    value: float
    comparison: str


class Expression:
    def __init__(self, text: str) -> None:
        try:
            self._tree = ast.parse(f"({text}\n)", mode="eval").body  # the brackets allow several lines
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise FieldError(f"this is not an expression ({getattr(error, 'msg', error)}). {_ALLOWED}") from None

    @property
    def paths(self) -> list[str]:
        """The fields that it reads."""
        found, pending = [], [self._tree]
        while pending:
            node = pending.pop()
            if path := _path(node):
                found.append(path)
            else:
                pending += reversed(node.args if isinstance(node, ast.Call) else list(ast.iter_child_nodes(node)))  # type: ignore[arg-type]
        return list(dict.fromkeys(found))

    @property
    def thresholds(self) -> list[Threshold]:
        """Its comparisons that hold a field against a number by `<`, `<=`, `>` or `>=`."""
        found = []
        for node in (node for node in ast.walk(self._tree) if isinstance(node, ast.Compare)):
            for left, op, right in zip([node.left, *node.comparators], node.ops, node.comparators, strict=False):
                path, number = (_path(left), _number(right)) if _path(left) else (_path(right), _number(left))
                if path and number is not None and isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                    found.append(Threshold(path, number, ast.unparse(ast.Compare(left, [op], [right]))))
        return found

    def evaluate(self, block: pa.RecordBatch) -> pa.Array:
        """A boolean for each record, and no nulls. Any block shows a wrong field or type, even an empty one."""
        return _condition(self._tree, block)


def _condition(node: ast.expr, block: pa.RecordBatch) -> pa.Array:
    match node:
        case ast.BoolOp(op=op, values=values):
            return reduce(
                pc.and_ if isinstance(op, ast.And) else pc.or_, (_condition(value, block) for value in values)
            )
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return pc.invert(_condition(operand, block))
        case ast.Compare(left=left, ops=ops, comparators=rights):
            links = zip([left, *rights], ops, rights, strict=False)
            try:
                return reduce(pc.and_, (_comparison(*link, block).fill_null(False) for link in links))
            except (pa.ArrowException, OverflowError, UnicodeError) as error:
                raise FieldError(f"`{ast.unparse(node)}` cannot be worked out ({error})") from None
    value = _value(node, block)
    if _kind(value) not in ("a boolean", "null") or not isinstance(value, pa.Array):
        raise FieldError(f"`{ast.unparse(node)}` is {_kind(value)}, not a condition. Compare a field with something")
    return value.cast(pa.bool_()).fill_null(False)


def _comparison(left: ast.expr, op: ast.cmpop, right: ast.expr, block: pa.RecordBatch) -> pa.Array:
    """Null where a value is null."""
    text = ast.unparse(ast.Compare(left, [op], [right]))
    if isinstance(op, ast.Is | ast.IsNot):
        value = _value(left, block)
        if not (isinstance(right, ast.Constant) and right.value is None and isinstance(value, pa.Array)):
            raise FieldError(f"`{text}`: `is` only asks whether a field is None. Compare with `==`")
        return value.is_null() if isinstance(op, ast.Is) else value.is_valid()
    if isinstance(op, ast.In | ast.NotIn):
        found = _membership(_value(left, block), right, block, text)
        return found if isinstance(op, ast.In) else pc.invert(found)
    return _compared(_COMPARISONS[type(op)], _value(left, block), _value(right, block), text)


def _compared(function: Any, left: Value, right: Value, text: str) -> pa.Array:
    column = next((value for value in (left, right) if isinstance(value, pa.Array)), None)
    if column is None:
        raise FieldError(f"`{text}` names no field. Write a field's name without quotes")
    if "null" in (_kind(left), _kind(right)):
        return pa.nulls(len(column), pa.bool_())
    return function(_like(left, right, text), _like(right, left, text))


def _like(value: Value, other: Value, text: str) -> Any:
    """`value` in a type that can be compared with `other`. A date may be written as text."""
    kinds = _kind(value), _kind(other)
    if kinds[0] != kinds[1] and set(kinds) != {"text", "a date"}:
        raise FieldError(f"`{text}` compares {' with '.join(sorted(kinds))}. Check the field and the quotes")
    if isinstance(value, pa.Array):
        return value.cast(pa.float32()) if types.is_float16(value.type) else value
    assert isinstance(other, pa.Array)
    if kinds[1] == "a date":
        zone = getattr(other.type, "tz", None)
        if zone and isinstance(value, str) and len(value) == len("2000-01-01"):
            value += "T00:00:00Z"
        return pa.scalar(value).cast(other.type)
    if types.is_floating(other.type) and other.type != pa.float64():  # a stored 0.7 is not below the constant 0.7
        return pa.scalar(float(np.dtype(f"f{other.type.byte_width}").type(value)), pa.float32())
    if types.is_uint64(other.type) and isinstance(value, int) and value >= 0:
        return pa.scalar(value, other.type)
    return value


def _membership(item: Value, container: ast.expr, block: pa.RecordBatch, text: str) -> pa.Array:
    if isinstance(container, ast.Tuple | ast.List | ast.Set):
        choices = [_value(element, block) for element in container.elts]
        if not choices:
            raise FieldError(f"`{text}` has nothing to choose from")
        if isinstance(item, pa.Array) and _kind(item) == "text" and all(isinstance(choice, str) for choice in choices):
            return pc.if_else(item.is_valid(), pc.is_in(item, pa.array(choices, item.type)), None)
        return reduce(pc.or_, (_compared(pc.equal, item, choice, text) for choice in choices))
    values = _value(container, block)
    if isinstance(values, pa.Array) and not isinstance(item, pa.Array):
        if types.is_null(values.type):
            return pa.nulls(len(values), pa.bool_())
        if _kind(values) == _kind(item) == "text":
            return pc.match_substring(values, item)
        if columns.is_list(values.type):
            equal = _compared(pc.equal, arrays.items(values), item, text).fill_null(False)
            hits = np.diff(arrays.running(arrays.numbers(equal))[arrays.offsets(values)])
            return pa.array(hits > 0, mask=~arrays.valid(values))
    raise FieldError(f"`{text}`: write `field in ('a', 'b')`, or `'a' in field` for a field of text or of lists")


def _value(node: ast.expr, block: pa.RecordBatch) -> Value:
    if path := _path(node):
        return fields.take(block, path)
    match node:
        case ast.Constant(value=None):
            raise FieldError("a comparison with None is never true. Write `is None` or `is not None`")
        case ast.Constant(value=str() | bytes() | int() | float() as constant):
            return constant
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Call(func=ast.Name(id="len"), args=[argument], keywords=[]):
            return _length(_value(argument, block), node)
    raise FieldError(f"`{ast.unparse(node)}` is not allowed. {_ALLOWED}; `transform` can do anything else")


def _length(value: Value, node: ast.expr) -> pa.Array:
    functions = {"text": pc.utf8_length, "bytes": pc.binary_length, "a list": pc.list_value_length}
    if isinstance(value, pa.Array) and types.is_null(value.type):
        return value
    if not isinstance(value, pa.Array) or _kind(value) not in functions:
        raise FieldError(f"`{ast.unparse(node)}` needs a field of text, bytes or lists, and this is {_kind(value)}")
    return functions[_kind(value)](value)


def _number(node: ast.expr) -> float | None:
    """Return the value of a constant that is a finite number."""
    sign, node = (-1, node.operand) if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) else (1, node)
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float) and node.value <= sys.float_info.max:
        return sign * float(node.value)
    return None


def _path(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute) and (parent := _path(node.value)):
        return f"{parent}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _kind(value: Value) -> str:
    """In the words of a message. Only values of one kind can be compared."""
    if not isinstance(value, pa.Array):
        return {bool: "a boolean", str: "text", bytes: "bytes"}.get(value.__class__, "a number")
    tests = {
        "null": types.is_null,
        "a boolean": types.is_boolean,
        "text": columns.is_string,
        "bytes": columns.is_binary,
        "a list": columns.is_list,
        "a date": types.is_temporal,
        "a number": lambda type: types.is_integer(type) or types.is_floating(type) or types.is_decimal(type),
    }
    return next((kind for kind, test in tests.items() if test(value.type)), f"of the type {value.type}")
