"""A source of fine-tuning examples: its template, and the stages that make its text, its ids and its mask."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from shardsmith.chat import loading, probes
from shardsmith.chat.loading import ChatSettings
from shardsmith.chat.sandbox import Template
from shardsmith.core.column_names import TEXT, TOKENS
from shardsmith.core.errors import FieldError, InputError, ShardsmithError
from shardsmith.core.files import sha256_of
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Planner
from shardsmith.steps.examples import CHOSEN, EXAMPLE, finding
from shardsmith.steps.examples.completions import Join
from shardsmith.steps.examples.finding import ExampleFields
from shardsmith.steps.examples.mask import Mask
from shardsmith.steps.examples.notes import ExampleNotes
from shardsmith.steps.examples.render import Render
from shardsmith.steps.examples.settings import Chat, Tuning
from shardsmith.steps.examples.turn_texts import TurnTexts
from shardsmith.steps.tokenize.content import Tokenizable, no_place_for_mask
from shardsmith.steps.tokenize.encode import Encode
from shardsmith.steps.tokenize.model import TransformersModel
from shardsmith.tokenizers import locate
from shardsmith.tokenizers.side_files import read_text

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config


class Examples(Tokenizable):
    has_masks = True
    takes_bare_prompts = False

    def __init__(self, config: Config, tuning: Tuning) -> None:
        self.config, self.tuning = config, tuning
        self._names: list[str] = []
        self._chat: ChatSettings | None = None

    def add_texts(self, records: Records) -> list[str]:
        key = "completion" if self.tuning.completion else "chat"
        is_final = not any(step.rewrites_records for step in records.later_steps)
        with records.blaming(key):
            found = finding.find(self.tuning, records, self.takes_bare_prompts)
            stores_label = is_final and self.settle(records, found)
        finding.prepare(records, self.tuning, found, key, stores_label, is_final)
        return [TEXT + TOKENS]

    def settle(self, records: Records, found: ExampleFields) -> bool:
        """Check the settings against the fields that were found. Return whether bad answers stay, with their label."""
        self._names, self.has_pairs = list(found.completions), CHOSEN in found.completions
        if found.is_chat:
            self.identity = self._chat = _settings(self.tuning.chat or Chat(), self.has_pairs)
            self.is_rendered, self.template = True, self._chat.template
            _check_template(self.config, self._chat)
        return False

    def storing_edits(self, records: Records) -> Sequence[Stage]:
        name = records.step.name
        raise ShardsmithError(f"`{name}` edits the text, which it cannot do in a fine-tuning example. Leave it out.")

    def before_rewriting(self, records: Records) -> None:
        records.prepare(*records.without_texts(EXAMPLE))

    def contribute(self, planner: Planner) -> None:
        planner.contribute(ExampleNotes())

    def without_setting(self) -> Sequence[Stage]:
        return [TurnTexts()]

    def encoding(self, encode: Encode) -> Sequence[Stage]:
        """A template writes all special tokens itself."""
        if not self._chat:
            return [Join(self._names), encode, Mask(encode, None)]
        model = TransformersModel(encode.model.place, encode.model.libraries)
        encode = replace(encode, model=model, bos=False, eos=False, parse_special_tokens=True)
        skips = self.config.on_error == "skip"
        render = Render(self._names, self._chat, encode, bool(self.config.parse_special_tokens), skips)
        return [render, encode, Mask(encode, render)]

    def require_mask_column(self, name: str) -> None:
        if not (self.tuning.chat and self.tuning.chat.train_on == "all"):
            cure = "`chat: {train_on: all}`" if self.tuning.chat else "a pattern in `text`"
            raise no_place_for_mask(name, f"To train on every token, use {cure}.")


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
    if isinstance(place, locate.ModelFiles) and locate.stored_name(place.path) == locate.JSON:
        loading.renderers(place, settings, loading.added_tokens(place.path), stand_ins, lambda text: None)
    elif settings.template:
        template = Template(read_text(Path(settings.template)), settings.template, stand_ins, settings.date)
        probes.tried(template, probes.exchange())  # It must at least keep within its limits.
    elif not isinstance(place, locate.OnHub):
        loading.sources(place.side_files if place else (), settings)
