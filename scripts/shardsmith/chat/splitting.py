"""Makes several examples of a conversation whose earlier turns the template renders otherwise than the last.

Qwen 3 and gpt-oss leave out the reasoning of earlier turns, and Mistral moves the system prompt to the last question.
A model meets each turn as the last one, so that is how it must be trained.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from shardsmith.chat import probes
from shardsmith.chat.messages import Message
from shardsmith.chat.probes import ANSWER, RULES, THOUGHT, said
from shardsmith.chat.turns import Span
from shardsmith.sources.faults import RecordError


class Rendered(NamedTuple):
    text: bytes
    spans: list[Span]
    literals: list[int]
    """The bytes at which a message spells a control token."""


def examples(messages: list[Message], render: Callable[[list[Message]], Rendered]) -> list[Rendered]:
    """Return the fewest renderings that train each turn once, after the text that precedes it when it is last."""
    roles = [*(message["role"] for message in messages), None]
    ends = [place + 1 for place, role in enumerate(roles[:-1]) if role == "assistant" and roles[place + 1] != role]
    longest = whole = render(messages)
    starts: list[Rendered] = []
    for end in ends:
        try:
            starts.append(whole if end == len(messages) else render(messages[:end]))
        except RecordError:
            # Qwen 3.5 refuses a conversation without a question, so a greeting is trained with the turn after it.
            if "user" in roles[:end] or end == ends[-1]:
                raise
    found: list[Rendered] = []
    trained: list[Span] = []
    for number in reversed(range(len(starts))):
        as_last = starts[number]
        if not (own := as_last.spans[len(starts[number - 1].spans) if number else 0 :]):
            continue
        beginnings = {start for start, _ in own}
        within = [span for span in longest.spans if span[0] in beginnings]
        if len(within) != len(own) or not longest.text.startswith(as_last.text[: own[-1][1]]):
            found += [longest._replace(spans=trained)] * bool(trained)
            longest, trained, within = as_last, [], own
        trained = within + trained
    return [longest._replace(spans=trained), *reversed(found)]


def is_needed(render: Callable[[list[Message], Any], Rendered]) -> bool:
    """Return whether any of some made-up conversations would be split. If none is, each is rendered only once."""
    exchange = probes.exchange()
    thinking = [exchange[0], said("assistant", f"<think>\n{THOUGHT}\n</think>\n\n{ANSWER}"), *exchange[2:]]
    with_calls = probes.with_calls()
    with_calls[1] |= {"reasoning_content": THOUGHT, "thinking": THOUGHT}
    cases: list[tuple[list[Message], Any]] = [
        (exchange, None),
        (exchange, probes.TOOLS),
        ([said("system", RULES), *exchange], None),
        ([*probes.with_reasoning(), *exchange[2:]], None),
        (thinking, None),
        ([*with_calls, *exchange[2:]], probes.TOOLS),
        ([*probes.with_calls(), *exchange[2:]], probes.TOOLS),
    ]

    def is_split(messages: list[Message], tools: Any) -> bool:
        try:
            return len(examples(messages, lambda start: render(start, tools))) > 1
        except RecordError:
            return False

    return any(is_split(*case) for case in cases)
