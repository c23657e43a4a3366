"""Plans a source of fine-tuning examples: its template, and the stages that make tokens and masks."""

import os
from dataclasses import replace
from pathlib import Path

from shardsmith.chat import loading, probes
from shardsmith.chat.loading import ChatSettings
from shardsmith.chat.sandbox import Template
from shardsmith.core.errors import InputError
from shardsmith.core.files import sha256_of
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan import examples
from shardsmith.pipeline.plan.preparation import Examples, Preparation
from shardsmith.pipeline.plan.source_probe import SourceProbe
from shardsmith.pipeline.settings.tuning import Chat
from shardsmith.stages.base import Stage
from shardsmith.stages.encode import Encode
from shardsmith.stages.fields import FieldError
from shardsmith.stages.model import TransformersModel
from shardsmith.stages.project import Project
from shardsmith.stages.tuning import CHOSEN
from shardsmith.stages.tuning.completions import Join
from shardsmith.stages.tuning.mask import Mask
from shardsmith.stages.tuning.render import Render
from shardsmith.tokenizers import locate
from shardsmith.tokenizers.side_files import read_text


def preparation(config: Config, source: SourceProbe, project: Project) -> Preparation:
    tuning, settings = source.files.tuning, None
    assert tuning
    key = "completion" if tuning.completion else "chat"
    with source.blaming(key):
        found = examples.find(tuning, source)
        if found.is_chat:
            settings = _settings(tuning.chat or Chat(), is_pair=CHOSEN in found.completions)
            _check_template(config, settings)
    prepared = examples.preparation(config, source, found, project, key)
    return replace(prepared, examples=Examples(list(found.completions), settings))


def encoding(config: Config, given: Examples, encode: Encode) -> list[Stage]:
    """The stages from an example to its ids and mask. A template writes all special tokens itself."""
    if not given.chat:
        return [Join(given.names), encode, Mask(encode, None)]
    model = TransformersModel(encode.model.place, encode.model.libraries)
    encode = replace(encode, model=model, bos=False, eos=False, parse_special_tokens=True)
    render = Render(given.names, given.chat, encode, bool(config.parse_special_tokens), config.on_error == "skip")
    return [render, encode, Mask(encode, render)]


def _settings(chat: Chat, is_pair: bool) -> ChatSettings:
    path = chat.template and os.path.expanduser(chat.template)
    if path and not os.path.isfile(path):
        raise InputError(path[:200], f"no such file (from {os.getcwd()})", "Set `template` to a Jinja file")
    if is_pair and chat.train_on != "assistant":
        raise FieldError("a preference pair has a prompt and two answers, and no mask. Leave `train_on` out")
    return ChatSettings(
        path, sha256_of(Path(path)) if path else None, chat.train_on, chat.date.isoformat(), chat.variables, chat.system
    )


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
