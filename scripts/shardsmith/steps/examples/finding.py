"""Finds the fields that hold a source's fine-tuning examples, and the stages that read them."""

from dataclasses import dataclass
from itertools import chain

import pyarrow as pa

from shardsmith.chat import layouts, messages
from shardsmith.core import blocks, types
from shardsmith.core.column_names import FIELD_NAMES, TOKENS
from shardsmith.core.errors import FieldError
from shardsmith.engine import fields
from shardsmith.engine.records import Records
from shardsmith.sources import columns
from shardsmith.steps.examples import CHOSEN, REJECTED
from shardsmith.steps.examples.completions import Completions
from shardsmith.steps.examples.conversations import EXTRAS, Conversations, Field
from shardsmith.steps.examples.fields import Nested, OtherFields
from shardsmith.steps.examples.settings import Pair, Tuning
from shardsmith.steps.text.documents import Pattern


@dataclass(frozen=True)
class ExampleFields:
    prompt: list[Field]
    completions: dict[str, Field]
    """By the names of the texts: one, the two of a preference pair, or none for a bare prompt."""
    is_chat: bool

    @property
    def every(self) -> list[Field]:
        return [*self.prompt, *self.completions.values()]

    @property
    def paths(self) -> list[str]:
        return [
            path for member in self.every for path in (member.paths if isinstance(member, Pattern) else [member.path])
        ]


def find(tuning: Tuning, source: Records, takes_bare_prompts: bool = False) -> ExampleFields:
    """The config's keys decide, and the table of layouts says what they leave out. Raises FieldError."""
    schema = source.schema

    def field(text: str) -> Field:
        pattern = Pattern.parse(text, schema)
        if pattern.is_field:
            type = fields.type_of(schema, path := pattern.paths[0])
            if pa.types.is_nested(type) or (tuning.chat and types.is_text(type) and _holds_json(source, path)):
                return Nested(path)
        pattern.check(schema)
        return pattern

    usual = layouts.recognise(paths := list(columns.paths_of(map(schema.field, blocks.visible(schema)))))
    prompt: list[Field] = [field(tuning.prompt)] if tuning.prompt else []
    if isinstance(tuning.completion, Pair):
        completions = {CHOSEN: field(tuning.completion.chosen), REJECTED: field(tuning.completion.rejected)}
        if not prompt and usual and usual.rejected and (tuning.chat or isinstance(completions[CHOSEN], Nested)):
            prompt = _one_prompt(list(map(field, usual.prompt)))
    elif tuning.completion:
        completions = {TOKENS: field(tuning.completion)}
    elif tuning.prompt:
        completions = {}
    elif tuning.chat and (path := tuning.chat.field):
        fields.type_of(schema, path)
        completions = {TOKENS: Nested(path)}
    elif usual:
        prompt = _one_prompt(list(map(field, usual.prompt)))
        is_whole = not usual.prompt and usual.completion.lower() in layouts.CONVERSATIONS
        answer = Nested(usual.completion) if is_whole else field(usual.completion)
        completions = {CHOSEN: answer, REJECTED: field(usual.rejected)} if usual.rejected else {TOKENS: answer}
    elif takes_bare_prompts and (question := layouts.bare_prompt(paths)):
        prompt, completions = _one_prompt(list(map(field, question))), {}
    else:
        raise FieldError(
            f"there is no field `messages` or `conversations`; {fields.present(schema)}. "
            "Name one as in `chat: {field: dialog}`, or set `prompt` and `completion`"
        )
    is_chat = bool(tuning.chat) or any(isinstance(member, Nested) for member in (*prompt, *completions.values()))
    if is_chat and not prompt and all(isinstance(member, Pattern) for member in completions.values()):
        raise FieldError("the answers are plain texts, and a chat needs a question before them. Set `prompt`")
    return ExampleFields(prompt, completions, is_chat)


def _one_prompt(found: list[Field]) -> list[Field]:
    """Texts are joined. A list of messages is the whole prompt, and any other nested field is no part of one."""
    texts: list[Field] = [member for member in found if isinstance(member, Pattern)]
    lists = [
        member for member in found if isinstance(member, Nested) and member.path.lower() not in layouts.BESIDE_QUESTION
    ]
    return [lists[0]] if lists else texts or found[:1]


def _holds_json(source: Records, path: str) -> bool:
    """Whether the first texts of a field are lists of messages in JSON, as a CSV file has them."""
    texts = list(filter(None, fields.take(source.sample(), path).to_pylist()))[:3]
    return bool(texts) and all(map(messages.is_conversation_json, texts))


def prepare(
    source: Records, tuning: Tuning, found: ExampleFields, key: str, stores_label: bool, is_final: bool
) -> None:
    """Have the fields read, and add the stages that make examples of them.

    If a later step may change the fields, the examples are made again after it. Only then are the other fields judged.
    """
    schema, skips = source.schema, source.run.config.on_error == "skip"
    is_typed = source.files.data_set or any(step.rewrites_records for step in source.steps)
    in_example = {path.partition(".")[0] for path in found.paths}

    def possible(names: tuple[str, ...]) -> list[Nested]:
        """A file may gain a field at any record. After a transform, only what it returns can be there."""
        present = [name for name in schema.names if name.lower() in names]
        paths = dict.fromkeys([*present, *([] if is_typed else names)])
        return [Nested(path) for path in paths if path not in in_example]

    extras = list(map(possible, EXTRAS))
    if "input.messages" in found.paths and columns.resolve(schema, "input.tools"):
        extras[EXTRAS.index(layouts.TOOLS)].append(Nested("input.tools"))
    in_config = named_in_config(source)
    if any(member.path in in_config for member in extras[EXTRAS.index(layouts.HISTORY)]):
        extras[EXTRAS.index(layouts.HISTORY)] = []  # It may be a patient's history, and no earlier turns.
    refused = {
        member.path: [problem.format(member.path), cure.format(member.path)]
        for names, problem, cure in _refusals(source, tuning, found)
        for member in possible(names)
        if member.path not in in_config
    }
    labels = [
        member
        for member in possible(layouts.LABELS)
        if stores_label or (member.path not in in_config and TOKENS in found.completions)
    ]
    honoured = [member.path for member in chain(labels, *(extras if found.is_chat else ()))]
    others = OtherFields(
        labels,
        refused,
        sorted({*in_example, *in_config, *honoured, *refused}),
        source.default_columns(),
        skips,
        stores_label,
    )
    patterns = [member for member in found.every if isinstance(member, Pattern)]
    if found.is_chat:
        stage: Conversations | Completions = Conversations(found.prompt, [*found.completions.values()], extras, skips)
    else:
        completions = {name: member for name, member in found.completions.items() if isinstance(member, Pattern)}
        stage = Completions(patterns[0] if found.prompt else None, completions)
    # Of several fields that make a prompt, a record need not have all.
    needed = [*found.prompt * (len(found.prompt) == 1), *found.completions.values()]
    required = [member.paths[0] for member in needed if isinstance(member, Pattern) and member.is_field]
    source.read_for_text([path for pattern in patterns for path in pattern.paths], required, key)
    source.prepare(*[others] * is_final, stage)
    source.selection.is_everything |= bool(is_typed)
    if not is_typed:
        source.selection.json_paths |= {member.path: True for member in found.every if isinstance(member, Nested)}
        source.selection.json_paths |= dict.fromkeys([*honoured, *refused, FIELD_NAMES], False)


def _refusals(source: Records, tuning: Tuning, found: ExampleFields) -> list[tuple[tuple[str, ...], str, str]]:
    """Return the fields that would change what is trained and cannot be honoured, with the problem and the cure."""
    refusals: list[tuple[tuple[str, ...], str, str]] = [
        (layouts.MEDIA, "it has `{}`, without which its answer would be trained", "To store it, set `keep: [{}]`")
    ]
    if TOKENS in found.completions and not (tuning.completion or (tuning.chat and tuning.chat.field)):
        problem = "it has `{}`, and so is a preference pair, unlike the source's first records"
        refusals.append((layouts.REJECTED, problem, "Give the pairs a source and an `output` of their own"))
    if not (tuning.prompt or tuning.completion) and any(isinstance(member, Pattern) for member in found.prompt):
        present = {name.lower() for name in source.schema.names}
        late = tuple(name for name in layouts.BESIDE_QUESTION if name not in present)
        problem = "it has `{}`, a part of the question that the source's first records lack"
        refusals.append((late, problem, "Move such a record to the start of the source"))
    if not found.is_chat:
        cure = "Set `chat: true`, or name it in `prompt` or in `keep`"
        names = (*layouts.SYSTEM, *layouts.HISTORY, *layouts.TOOLS)
        refusals.append((names, "it has `{}`, which only a chat template can render", cure))
    return refusals


def named_in_config(source: Records) -> set[str]:
    """Return the top-level fields that `keep` and other steps name. What becomes of those is left to the user.

    A label that is true or false counts only if it is kept, since `where` may just ask whether there is one.
    """
    verdicts = {
        member.name for member in source.schema if member.name.lower() in layouts.LABELS and member.type == pa.bool_()
    }
    named = {path for step in source.steps for path in step.fields} - verdicts
    return {path.partition(".")[0] for path in (*named, *(source.run.config.keep or {}).values())}
