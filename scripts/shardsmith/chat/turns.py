"""Finds the assistant's turns in a rendered conversation, for a template that has no generation tags.

Probes show the header that opens such a turn and the tokens that end it. Other probes then prove that these find all
of the assistant's words and none of anyone else's. Messages are kept from spelling either, so one search of the text
finds the turns, and a conversation is rendered only once.
"""

import re
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise
from os.path import commonprefix
from typing import Any

from shardsmith.chat import probes
from shardsmith.chat.messages import Message
from shardsmith.chat.probes import ANSWER, ARGUMENTS, FOLLOW_UP, LAST_ANSWER, QUESTION, RESULTS, THOUGHT, between, said
from shardsmith.sources.faults import RecordError

Span = tuple[int, int]
"""In bytes."""
Render = Callable[[list[Message], Any, bool], str]
"""From messages, tools and whether to add the generation prompt, to a text that is empty if the template refuses."""

ADD_TAGS = (
    "Put {% generation %} and {% endgeneration %} around the assistant's text and the token that ends its turn, "
    "in a copy of the template, and name that copy as in `chat: {template: my.jinja}`"
)
_TAG = r"<[^<>\s]+>|\[/?[A-Z_]+\]"
_OWN_WORDS = ANSWER, LAST_ANSWER, THOUGHT, probes.REMARK, *ARGUMENTS
_OTHER_WORDS = probes.RULES, QUESTION, FOLLOW_UP, probes.PURPOSE, *RESULTS


class Unclear(Exception):
    """Says why the turns of a template cannot be told."""


class Tags:
    """Cuts a template's own text into words, characters and tags: added tokens, and what looks like one."""

    def __init__(self, added: Collection[str]) -> None:
        self._added = sorted((token for token in added if token.strip()), key=len, reverse=True)

    def _pattern(self, text: str) -> str:
        return "|".join([*(re.escape(token) for token in self._added if token in text), _TAG])

    def of(self, text: str) -> list[str]:
        return re.findall(self._pattern(text), text)

    def atoms(self, text: str) -> list[str]:
        return re.findall(rf"{self._pattern(text)}|\w+|.", text, re.DOTALL)

    def shared_start(self, *texts: str) -> str:
        return "".join(commonprefix([self.atoms(text) for text in texts]))  # noqa: RUF071, as these are no paths

    def leading(self, text: str) -> list[str]:
        """The tag that the text starts with after any white space, if there is one."""
        return [tag for tag in self.of(text)[:1] if text.lstrip().startswith(tag)]


class Turns:
    """Raises Unclear."""

    def __init__(self, render: Render, tags: Tags) -> None:
        self._render, self._tags = render, tags
        self._learn_header()
        self._learn_ends()
        self._learn_preamble()
        self._learn_calls()
        self._compile()
        exchange = probes.exchange()
        with_rules = [said("system", probes.RULES), *exchange]
        if not (self._proves(exchange) and self._proves(exchange[:2]) and self._proves(with_rules, if_refused=True)):
            raise Unclear(f"its header {self._header!r} and its end {self.ends[0]!r} do not set them apart")
        self._merges_neighbours = self._proves([*exchange[:2], exchange[3]], turns=1)
        self._proven = {
            "tools": self._proves(exchange, probes.TOOLS),
            "reasoning": self._proves(probes.with_reasoning()),
            "tool calls": self._proves_calls(1),
            "several tool calls in a message": self._proves_calls(2),
            "text beside a tool call": self._proves_calls(1, content=probes.REMARK),
        }

    @property
    def markers(self) -> list[str]:
        """What a message must not spell while the text is searched."""
        return [marker.strip() for marker in (self._header, self._after_result, *self.ends) if marker]

    def find(self, text: bytes, messages: list[Message], tools: Any, is_plain: bool) -> list[Span]:
        """Raises RecordError unless the turns that are found agree with the assistant's messages."""
        spans, roles = self._spans(text), [message["role"] for message in messages]
        fewest = most = roles.count("assistant")
        if not is_plain:
            for feature in _features(messages, tools):
                if not self._proven[feature]:
                    raise RecordError(f"with {feature}, the template's mask cannot be established", ADD_TAGS)
            most += self._extra_turns(messages)
        if len(spans) < fewest and self._merges_neighbours:
            fewest -= sum(own == before == "assistant" for before, own in pairwise(roles))
        if not fewest <= len(spans) <= most:
            problem = f"the template shows {len(spans)} turns for its {roles.count('assistant')} assistant messages"
            raise RecordError(f"{problem}, so the mask cannot be established", ADD_TAGS)
        return spans

    def _extra_turns(self, messages: list[Message]) -> int:
        """A template that has no header after tool results may put a message's text after those of its calls."""
        return sum(bool(self._after_result and own.get("content") and "tool_calls" in own) for own in messages)

    def _spans(self, text: bytes) -> list[Span]:
        spans: list[Span] = []
        find_opener, find_end, position, continues = self._opener.search, self._end.search, 0, False
        while opener := find_opener(text, position):
            if end := find_end(text, opener.end()):
                stop, position = end.span()
            elif self.is_open_ended:
                stop = position = len(text.rstrip())
            else:
                break
            # An opener that is just the end of the message before also follows messages that got no answer.
            while self._opens_by_ending and (later := find_opener(text, opener.end(), stop)):
                opener = later
            start = opener.end()
            if start >= position:
                break
            if start == stop and opener.lastgroup == "result":
                continue
            spans.append((spans.pop()[0] if continues else start, position))
            continues = bool(self._preamble) and text.startswith(self._preamble, start)
        return spans

    def _text(self, messages: list[Message], add_generation_prompt: bool = False) -> str:
        return self._render(messages, None, add_generation_prompt)

    def _learn_header(self) -> None:
        """The header is what the generation prompt shares with the start of every kind of turn.

        The rest of the generation prompt, such as <think>, is not trained either where a turn starts with all of it.
        """
        exchange, shared_start = probes.exchange(), self._tags.shared_start
        text, reasoned = self._text(exchange), self._text(probes.with_reasoning())
        leads = [between(text, QUESTION, ANSWER), between(text, FOLLOW_UP, LAST_ANSWER)]
        alone, prompt = (between(self._text(exchange[:1], adds), QUESTION) for adds in (False, True))
        if prompt == alone:
            prompt = shared_start(*leads).rstrip(" ")
        call = between(self._text(probes.with_calls()), QUESTION, ARGUMENTS[0])
        thought = between(reasoned, QUESTION, THOUGHT)
        lead = shared_start(prompt, *leads, *filter(None, [call, thought]))
        lead = lead.partition("<think>")[0]
        own = lead.removeprefix(shared_start(alone, lead)).lstrip()
        self._header, self._prefill, self._opens_by_ending = own or lead.lstrip(), prompt.removeprefix(lead), not own
        if not self._header:
            raise Unclear("nothing marks where they start")
        self._before_thought = thought.removeprefix(lead)

    def _learn_ends(self) -> None:
        tags, exchange = self._tags, probes.exchange()
        text = self._text(exchange)
        inner, last = between(text, ANSWER, FOLLOW_UP), between(text, LAST_ANSWER)
        if self._opens_by_ending and (rest := tags.atoms(self._header)[1:]):  # It always adds the generation prompt.
            last = last.removesuffix("".join(rest))
        shared = tags.of(tags.shared_start(inner, last))
        self.ends = shared[-1:] or [*tags.leading(inner), *tags.leading(last)]
        if not (shared or tags.leading(inner)):
            raise Unclear("no token ends them, so a model could not learn where to stop")
        self.is_open_ended = not (shared or tags.leading(last))
        """Whether a turn is ended only by the header of the next, so that the last one has no end."""
        if self.is_open_ended:
            interrupted = self._text([*exchange[:2], said("system", probes.RULES)])
            self.ends += tags.leading(between(interrupted, ANSWER, probes.RULES))

    def _learn_preamble(self) -> None:
        """gpt-oss writes reasoning as a turn of its own, which belongs with the turn after it."""
        gap = between(self._text(probes.with_reasoning()), THOUGHT, ANSWER)
        is_apart = self._header in gap and any(end in gap for end in self.ends)
        self._preamble = self._before_thought.encode() if is_apart else b""

    def _learn_calls(self) -> None:
        """A tool call may have an end of its own, and the answer after a result may have no header."""
        tags, messages = self._tags, probes.with_calls()
        text = self._text(messages)
        closing, last = between(text, ARGUMENTS[0], RESULTS[0]), between(self._text(messages[:2]), ARGUMENTS[0])
        if closing and not any(end in closing for end in self.ends):
            shared = tags.shared_start(closing, last)
            is_own = shared.rstrip() == last.rstrip() and not self.is_open_ended
            self.ends += tags.of(shared)[-1:] if is_own else tags.of(closing.removeprefix(shared))[:1]
        self._after_result = ""
        if (lead := between(text, RESULTS[0], ANSWER)) and self._header not in lead:
            prompt = between(self._text(messages[:-1], True), RESULTS[0])
            self._after_result = "".join(tags.of(tags.shared_start(lead, prompt))[-1:])
            self._opens_by_ending |= bool(self._after_result)

    def _compile(self) -> None:
        opener = re.escape(self._header) + f"(?:{re.escape(self._prefill)})?" * bool(self._prefill)
        if self._after_result:
            opener += f"|(?P<result>{re.escape(self._after_result)})"
        self._opener = re.compile(opener.encode())
        self._end = re.compile("|".join(map(re.escape, self.ends)).encode())

    def _proves_calls(self, count: int, **others: str) -> bool:
        messages = probes.with_calls(count)
        messages[1] |= others
        longer = [*messages, *probes.exchange()[2:]]
        answered = self._proves(longer, if_refused=True) and self._proves(messages, probes.TOOLS, if_refused=True)
        return answered and self._proves(messages[:2])

    def _proves(
        self, messages: list[Message], tools: Any = None, turns: int | None = None, if_refused: bool = False
    ) -> bool:
        if not (text := self._render(messages, tools, False)):
            return if_refused
        spans = self._spans(text.encode())
        trained = b" ".join(text.encode()[start:end] for start, end in spans).decode()
        turns = turns or sum(message["role"] == "assistant" for message in messages)
        return (
            turns <= len(spans) <= turns + self._extra_turns(messages)
            and all(word in trained for word in _OWN_WORDS if word in text)
            and not any(word in trained for word in _OTHER_WORDS)
        )


def _features(messages: list[Message], tools: Any) -> Iterable[str]:
    if tools:
        yield "tools"
    for message in messages:
        if message.get("reasoning_content"):
            yield "reasoning"
        if calls := message.get("tool_calls"):
            yield "tool calls" if len(calls) == 1 else "several tool calls in a message"
            if message.get("content"):
                yield "text beside a tool call"
