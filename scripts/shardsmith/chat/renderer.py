"""Renders a conversation once, and finds the stretches of its text that are trained."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import accumulate, pairwise
from typing import Any

from shardsmith.chat import probes, splitting
from shardsmith.chat.dialect import Dialect
from shardsmith.chat.messages import Message
from shardsmith.chat.sandbox import GENERATION, Template, new_mark
from shardsmith.chat.splitting import Rendered
from shardsmith.chat.turns import ADD_TAGS, Span, Tags, Turns, Unclear
from shardsmith.core.errors import InputError
from shardsmith.sources.faults import RecordError

_REASONING_TAGS = "<think>", "</think>"
"""An assistant's message may hold these as tokens, and templates look for them in it."""
_BREAK = new_mark()
"""Stands after the first character of each marker or control token that a message spells, until the turns are found."""
_BREAK_BYTES, _GENERATION_BYTES = _BREAK.encode(), GENERATION.encode()


class Renderer:
    """`added` has the tokenizer's added tokens, and whether each is special."""

    def __init__(
        self, template: Template, added: Mapping[str, bool], train_on: str, say: Callable[[str], None]
    ) -> None:
        self._template, self._train_on = template, train_on
        self._say: Callable[[str], None] = lambda text: None
        self._dialect, tags = Dialect(template), Tags(added)
        self.turns: Turns | None = None
        if train_on != "all" and not template.has_tags:
            try:
                self.turns = Turns(self._probe, tags)
            except Unclear as why:
                raise InputError(template.name, f"the assistant's turns cannot be told: {why}", ADD_TAGS) from None
        elif train_on != "all" and not self._tags_cover_an_answer():
            raise InputError(template.name, "its generation tags leave out the assistant's text", ADD_TAGS)
        self.tags = set(tags.of(self._probe(probes.exchange(), None, False)))
        """What looks like a token in the template's own text."""
        between_turns = probes.between(self._probe(probes.exchange(), None, False), probes.QUESTION, probes.FOLLOW_UP)
        structure = {*tags.of(between_turns), *(self.turns.markers if self.turns else ())}.difference(_REASONING_TAGS)
        self.control_tokens = [token for token, is_special in added.items() if is_special or token in structure]
        self.guarded = [*self.control_tokens, *(self.turns.markers if self.turns else ())]
        """A conversation that spells any of these must be rendered as `suspect`."""
        self._control = re.compile(_any_of(self.control_tokens).encode())
        self._guard = re.compile(_any_of(self.guarded))
        self._assistants_guard = re.compile(_any_of(set(self.guarded).difference(_REASONING_TAGS)))
        self._splits = train_on == "assistant" and splitting.is_needed(self.render)
        self._say = say  # What the template leaves out of the made-up conversations is not worth a word.

    def examples(
        self, messages: list[Message], tools: Any, is_suspect: bool, variables: Mapping[str, Any] | None
    ) -> list[Rendered]:
        """Return the renderings that train each of the conversation's turns once. Raises RecordError."""
        if not self._splits:
            return [self.render(messages, tools, is_suspect, variables)]
        return splitting.examples(messages, lambda start: self.render(start, tools, is_suspect, variables))

    def render(
        self, messages: list[Message], tools: Any, is_suspect: bool = True, variables: Mapping[str, Any] | None = None
    ) -> Rendered:
        """Raises RecordError."""
        is_plain, plain_roles = tools is None, self._dialect.plain_roles
        for message in messages:
            if len(message) != 2 or message["role"] not in plain_roles or type(message.get("content")) is not str:
                is_plain = False
        if not is_plain:
            messages = list(map(self._dialect.adapted, messages))
            self._mention_omissions(messages, tools)
        if is_guarded := is_suspect or not is_plain:
            messages, tools = list(map(self._guarded, messages)), _broken(tools, self._guard)
            variables = _broken(variables, self._guard)
        try:
            text = self._template.render(messages, tools, False, variables).encode()
        except UnicodeEncodeError:
            raise RecordError("it holds half of a surrogate pair", "Remove that escape") from None
        spans: list[Span] = []
        if self._template.has_tags:
            text, spans = _tagged(text)
        elif self.turns:
            spans = self.turns.find(text, messages, tools, is_plain)
        if self._train_on == "all":
            spans = [(0, len(text))]
        elif self._train_on == "last" or not is_plain:
            spans = self._chosen(spans, messages)
        return self._mended(text, spans) if is_guarded and _BREAK_BYTES in text else Rendered(text, spans, [])

    def _probe(self, messages: list[Message], tools: Any, add_generation_prompt: bool) -> str:
        try:
            adapted = list(map(self._dialect.adapted, messages))
        except RecordError:
            return ""
        return probes.tried(self._template, adapted, tools, add_generation_prompt)

    def _tags_cover_an_answer(self) -> bool:
        text, spans = _tagged(self._template.render(list(map(self._dialect.adapted, probes.exchange()[:2]))).encode())
        return any(probes.ANSWER.encode() in text[start:end] for start, end in spans)

    def _mention_omissions(self, messages: list[Message], tools: Any) -> None:
        omitted = ["`tools`"] * bool(tools and not self._dialect.shows_tools)
        if not self._dialect.shows_reasoning and any(own.get("reasoning_content") for own in messages):
            omitted.append("reasoning")
        for what in omitted:
            self._say(f"The chat template leaves out the conversations' {what}. To keep that, name another `template`.")

    def _guarded(self, message: Message) -> Message:
        guard = self._assistants_guard if message["role"] == "assistant" else self._guard
        return {key: value if key == "role" else _broken(value, guard) for key, value in message.items()}

    def _chosen(self, spans: list[Span], messages: list[Message]) -> list[Span]:
        """The spans of the messages that `train_on` and the weights leave."""
        wanted = [own.get("weight") != 0 for own in messages if own["role"] == "assistant"]
        if self._train_on == "last":
            wanted[:-1] = [False] * (len(wanted) - 1)
        if all(wanted) or not any(wanted):
            return spans * all(wanted)
        if len(spans) != len(wanted):
            problem = f"the template shows {len(spans)} turns for its {len(wanted)} assistant messages"
            cure = "Name a `template` with one {% generation %} block for each"
            raise RecordError(f"{problem}, so not just some of them can be trained", cure)
        return [span for span, is_wanted in zip(spans, wanted, strict=True) if is_wanted]

    def _mended(self, text: bytes, spans: list[Span]) -> Rendered:
        """Takes the breaks out of the text, and moves the spans to match."""
        pieces = text.split(_BREAK_BYTES)
        whole, ends = b"".join(pieces), list(accumulate(map(len, pieces[:-1])))
        break_ends = [end + len(_BREAK) * number for number, end in enumerate(ends, 1)]

        def moved(position: int) -> int:
            return position - len(_BREAK) * bisect_right(break_ends, position)

        firsts = (piece[-4:].decode(errors="ignore")[-1:].encode() for piece in pieces)
        starts = (end - len(first) for end, first in zip(ends, firsts, strict=False))
        literals = [start for start in starts if self._control.match(whole, start)]
        return Rendered(whole, [(moved(start), moved(end)) for start, end in spans], literals)


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(re.escape(text) for text in texts if len(text) > 1) or "(?!)"


def _broken(value: Any, guard: re.Pattern[str]) -> Any:
    """With `_BREAK` in every spelling, in strings at any depth."""
    if isinstance(value, str):
        cuts = [0]
        while match := guard.search(value, cuts[-1]):
            cuts.append(match.start() + 1)
        return _BREAK.join(value[start:end] for start, end in pairwise([*cuts, len(value)])) if cuts[1:] else value
    if isinstance(value, dict):
        return {_broken(key, guard): _broken(item, guard) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    if _are_text_parts(value):  # A template may join them, so a spelling may lie across two.
        joined = "".join(part["text"] for part in value)
        if guard.search(joined):
            return [{"type": "text", "text": _broken(joined, guard)}]
    return [_broken(item, guard) for item in value]


def _are_text_parts(items: Collection[Any]) -> bool:
    return all(isinstance(own, dict) and own.keys() == {"type", "text"} and type(own["text"]) is str for own in items)


def _tagged(text: bytes) -> tuple[bytes, list[Span]]:
    """The text without the marks of generation blocks, and their spans. Blocks that touch are one span."""
    pieces = text.split(_GENERATION_BYTES)
    if len(pieces) % 2 == 0:
        raise RecordError("the template leaves a {% generation %} block unfinished", "Move its `continue` or `break`")
    spans: list[Span] = []
    ends = list(accumulate(map(len, pieces)))
    for start, end in zip(ends[::2], ends[1::2], strict=False):
        if start < end:
            spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, end))
    return b"".join(pieces), spans
