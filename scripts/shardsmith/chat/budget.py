"""Limits the work and the memory of one rendering. Both are counted, never timed, so every machine agrees."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from jinja2 import pass_context
from jinja2.runtime import Context
from jinja2.utils import Namespace

STEPS, STEPS_PER_CHARACTER, STEPS_PER_PAIR = 1_000_000, 10, 4
"""Some real templates search all messages for each message, so every pair of messages adds steps."""
LENGTH, LENGTH_PER_CHARACTER = 1_000_000, 32
"""The limit for the output, and for any text or list that the template makes on the way."""
CHARACTERS_PER_STEP = 256
SHORT = 4096
"""The commonest operations are not charged for a shorter text. The step of the loop around them pays for it."""

_SIZED = str, list, tuple, bytes
_SEQUENCES: tuple[type[Any], ...] = list, tuple, set, type({}.keys()), type({}.values()), type({}.items())


class Overrun(Exception):
    """Says which limit a template has passed."""


class Size(NamedTuple):
    characters: int
    items: int
    depth: int


class Budget:
    """A step is a pass of a loop, a call of a macro, an item that a filter visits, or some characters that are made.

    The methods that take a context are filters. Jinja would otherwise apply them to constants as it compiles.
    """

    __slots__ = "_given", "_is_extended", "_most_length", "_most_steps", "_steps", "written"

    def __init__(self) -> None:
        self.start([], None)

    def start(self, messages: list[Any], tools: Any) -> None:
        self._given, self._is_extended = (messages, tools), False
        self._most_steps, self._most_length = STEPS, LENGTH
        self._steps = self.written = 0

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > self._most_steps:
            self._check(0)

    def allow(self, length: int) -> None:
        """Charges for a text or a list of this length."""
        self._steps += length // CHARACTERS_PER_STEP
        if length > self._most_length or self._steps > self._most_steps:
            self._check(length)

    def measure(self, value: Any) -> Size:
        """Charges for the whole content of a value. A short list may hold a long one many times over."""
        size = Size(0, 0, 0)
        for size in _growing_sizes(value):
            if size.characters > self._most_length:
                self._check(size.characters)
        self._steps += size.items
        self.allow(size.characters)
        return size

    @pass_context
    def step(self, context: Context, value: None) -> bool:
        self._steps += 1
        if self._steps > self._most_steps:
            self._check(0)
        return True

    @pass_context
    def made(self, context: Context, value: Any) -> Any:
        if isinstance(value, _SIZED) and len(value) >= SHORT:
            self.allow(len(value))
        return value

    @pass_context
    def printed(self, context: Context, value: Any) -> Any:
        """Charges for a value that is about to become text."""
        if type(value) is not str:
            self.measure(value)
        return value

    @pass_context
    def write(self, context: Context, value: Any, beside: int) -> Any:
        """Charges for output. `beside` is the length of the constant text that is written with the value."""
        self.written += beside + (len(value) if type(value) is str else self.measure(value).characters)
        if self.written > self._most_length:
            self._check(self.written)
        return value

    def _check(self, length: int) -> None:
        """Few renderings come this far, so only those pay for measuring the conversation."""
        if not self._is_extended:
            characters = size_of(self._given).characters
            self._most_steps += STEPS_PER_CHARACTER * characters + STEPS_PER_PAIR * len(self._given[0]) ** 2
            self._most_length += LENGTH_PER_CHARACTER * characters
            self._is_extended = True
        if length > self._most_length:
            raise Overrun(f"makes a text or a list that is longer than the limit of {self._most_length:,}")
        if self._steps > self._most_steps:
            raise Overrun(f"takes more than the limit of {self._most_steps:,} steps")


def size_of(value: Any) -> Size:
    return max(_growing_sizes(value))


def _growing_sizes(value: Any) -> Iterator[Size]:
    """The size of a value so far, before each level of its nesting is opened. An item counts as a character."""
    level, characters, items, depth = [value], 0, 0, 0
    while level:
        containers: list[Any] = []
        for item in level:
            if isinstance(item, (str, bytes)):
                characters += len(item)
            elif isinstance(item, dict):
                containers += item, item.values()
            elif isinstance(item, _SEQUENCES):
                containers.append(item)
            elif isinstance(item, int):
                characters += item.bit_length() // 3
            elif isinstance(item, Namespace):
                containers.append(item._Namespace__attrs.values())
        count = sum(map(len, containers))
        characters, items, depth = characters + count, items + count, depth + 1
        yield Size(characters, items, depth)
        level = list(chain.from_iterable(containers))
