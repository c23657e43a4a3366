"""Which fields hold a source's fine-tuning examples, and the stages that make tokens and masks of them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from shardsmith.chat import loading, messages, probes
from shardsmith.chat.loading import ChatSettings
from shardsmith.chat.sandbox import Template
from shardsmith.core import schemas, types
from shardsmith.core.column_names import TOKENS
from shardsmith.core.errors import InputError
from shardsmith.core.files import sha256_of
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan.preparation import Examples, Preparation
from shardsmith.pipeline.plan.source_probe import SourceProbe
from shardsmith.pipeline.settings.tuning import Chat, Pair, Tuning
from shardsmith.sources import columns
from shardsmith.stages import fields
from shardsmith.stages.base import Stage
from shardsmith.stages.documents import Pattern
from shardsmith.stages.encode import Encode
from shardsmith.stages.fields import FieldError
from shardsmith.stages.project import Project
from shardsmith.stages.tuning import CHOSEN, REJECTED
from shardsmith.stages.tuning.completions import Completions, Join
from shardsmith.stages.tuning.conversations import AS_JSON, Conversations, Nested
from shardsmith.stages.tuning.mask import Mask
from shardsmith.stages.tuning.render import ChatModel, Render
from shardsmith.tokenizers import locate
from shardsmith.tokenizers.side_files import read_text

_EXTRAS = "tools", "system"
"""The fields that any record of conversations may have."""


@dataclass(frozen=True)
class Layout:
    """Where a source has its examples."""

    stage: Conversations | Completions
    fields: list[Nested | Pattern]
    examples: Examples

    @property
    def patterns(self) -> list[Pattern]:
        return [own for own in self.fields if isinstance(own, Pattern)]

    def read_exactly(self, preparation: Preparation) -> Preparation:
        """Has the readers give the messages as JSON, since a schema would merge the keys of all tool calls."""
        if not isinstance(self.stage, Conversations):
            return preparation
        reading, paths = preparation.reading, [own.path for own in self.fields if isinstance(own, Nested)]
        assert preparation.schema is not None and reading.columns is not None
        added = {AS_JSON + path: path for path in (*paths, *_EXTRAS)}
        optional = [*(reading.optional or ()), *(path for path in _EXTRAS if path not in paths)]
        schema = pa.schema([*schemas.decode(preparation.schema), *((name, pa.large_string()) for name in added)])
        reading = replace(reading, columns=reading.columns | added, optional=optional, as_json=list(added))
        return replace(preparation, reading=reading, schema=schemas.encode(schema))


def preparation(config: Config, source: SourceProbe, project: Project) -> Preparation:
    tuning, is_transformed = source.files.tuning, bool(source.files.transform)
    assert tuning
    key = "completion" if tuning.completion else "chat"
    with source.blaming(key):
        layout = _layout(config, tuning, source.available, is_transformed, source.first_records)
    required = [pattern.paths[0] for pattern in layout.patterns if pattern.is_field]
    wanted = [*(path for pattern in layout.patterns for path in pattern.paths), *project.paths.values()]
    prepared = replace(source.preparation([layout.stage, project], wanted, required, key), examples=layout.examples)
    return prepared if is_transformed else layout.read_exactly(prepared)


def _layout(
    config: Config, tuning: Tuning, schema: pa.Schema, is_transformed: bool, sample: Callable[[], pa.RecordBatch]
) -> Layout:
    """`schema` and `sample` are of the records after `where` and `transform`. Raises FieldError."""

    def field(text: str) -> Nested | Pattern:
        pattern = Pattern.parse(text, schema)
        if pattern.is_field:
            type = fields.type_of(schema, path := pattern.paths[0])
            if pa.types.is_nested(type) or (tuning.chat and types.is_text(type) and _holds_json(sample(), path)):
                return Nested(path)
        pattern.check(schema)
        return pattern

    tuning = tuning if tuning.completion or (tuning.chat and tuning.chat.field) else _by_usual_names(tuning, schema)
    prompt, completions = field(tuning.prompt) if tuning.prompt else None, dict[str, Nested | Pattern]()
    if isinstance(tuning.completion, Pair):
        completions = {CHOSEN: field(tuning.completion.chosen), REJECTED: field(tuning.completion.rejected)}
    elif tuning.completion:
        completions[TOKENS] = field(tuning.completion)
    elif tuning.chat and (path := tuning.chat.field):
        fields.type_of(schema, path)
        completions[TOKENS] = Nested(path)
    used = [*filter(None, [prompt]), *completions.values()]
    if not tuning.chat and not isinstance(prompt, Nested):
        patterns = {name: own for name, own in completions.items() if isinstance(own, Pattern)}
        if len(patterns) == len(completions):
            return Layout(Completions(prompt, patterns), used, Examples(list(completions), None))
    if not prompt and any(isinstance(own, Pattern) for own in used):
        raise FieldError("the answers are plain texts, and a chat needs a question before them. Set `prompt`")
    tools, system = (Nested(path) if path in schema.names or not is_transformed else None for path in _EXTRAS)
    stage = Conversations(prompt, list(completions.values()), tools, system, config.on_error == "skip")
    settings = _settings(tuning.chat or Chat(), is_pair=CHOSEN in completions)
    _check_template(config, settings)
    return Layout(stage, used, Examples(list(completions), settings))


def encoding(config: Config, examples: Examples, encode: Encode) -> list[Stage]:
    """The stages from an example to its ids and mask. A template writes all special tokens itself."""
    if not examples.chat:
        return [Join(examples.names), encode, Mask(encode, None)]
    model = ChatModel(encode.model.place, encode.model.libraries)
    encode = replace(encode, model=model, bos=False, eos=False, parse_special_tokens=True)
    render = Render(examples.names, examples.chat, encode, bool(config.parse_special_tokens), config.on_error == "skip")
    return [render, encode, Mask(encode, render)]


def _by_usual_names(tuning: Tuning, schema: pa.Schema) -> Tuning:
    assert tuning.chat
    for name in messages.USUAL_FIELDS:
        if name in schema.names:
            return replace(tuning, chat=tuning.chat.model_copy(update={"field": name}))
    prompt = "prompt" if columns.resolve(schema, "prompt") else None
    if {CHOSEN, REJECTED} <= set(schema.names):
        return replace(tuning, prompt=prompt, completion=Pair(chosen=CHOSEN, rejected=REJECTED))
    if prompt and "completion" in schema.names:
        return replace(tuning, prompt=prompt, completion="completion")
    raise FieldError(
        f"there is no field `messages` or `conversations`; {fields.present(schema)}. "
        "Name one as in `chat: {field: dialog}`, or set `prompt` and `completion`"
    )


def _holds_json(records: pa.RecordBatch, path: str) -> bool:
    """Whether the first texts of a field are lists of messages in JSON, as a CSV file has them."""
    texts = list(filter(None, fields.take(records, path).to_pylist()))[:3]
    return bool(texts) and all(map(messages.is_conversation_json, texts))


def _settings(chat: Chat, is_pair: bool) -> ChatSettings:
    path = chat.template and os.path.expanduser(chat.template)
    if path and not os.path.isfile(path):
        raise InputError(path[:200], f"no such file (from {os.getcwd()})", "Set `template` to a Jinja file")
    if is_pair and chat.train_on != "assistant":
        raise FieldError("a preference pair has a prompt and two answers, and no mask. Leave `train_on` out")
    return ChatSettings(path, sha256_of(Path(path)) if path else None, chat.train_on, chat.date.isoformat())


def _check_template(config: Config, settings: ChatSettings) -> None:
    """As far as that can be done without fetching or loading the tokenizer."""
    place = locate.locate(config.tokenizer) if isinstance(config.tokenizer, str) else None
    place = locate.with_side_files(place.json) if isinstance(place, locate.Rivals) else place
    stand_ins = {"bos_token": "<s>", "eos_token": "</s>"}
    if isinstance(place, locate.Model) and locate.stored_name(place.path) == locate.JSON:
        loading.renderers(place, settings, loading.added_tokens(place.path), stand_ins, lambda text: None)
    elif settings.template:
        template = Template(read_text(Path(settings.template)), settings.template, stand_ins, settings.date)
        probes.tried(template, probes.exchange())  # It must at least keep within its limits.
    elif not isinstance(place, locate.OnHub):
        loading.sources(place.side_files if place else (), settings)
