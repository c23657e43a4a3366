"""Plans fine-tuning data without a tokenizer, which is written as messages or as plain texts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pyarrow as pa

from shardsmith.chat import layouts
from shardsmith.core.errors import FieldError, ShardsmithError
from shardsmith.engine.parts import Part
from shardsmith.engine.records import Records
from shardsmith.engine.stage import Stage
from shardsmith.engine.step import Planner, Step
from shardsmith.steps.columns.measure import Measure
from shardsmith.steps.examples import CHOSEN, LAYOUT, REJECTED, finding
from shardsmith.steps.examples.content import Examples
from shardsmith.steps.examples.finding import ExampleFields
from shardsmith.steps.examples.messages import TOOLS, VARIABLES, CheckAnswers, GatherNeeds, Messages, PlainTexts
from shardsmith.steps.examples.notes import ExampleNotes
from shardsmith.steps.examples.settings import Chat
from shardsmith.steps.text.project import keeping

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config


class UntokenizedExamples(Examples):
    takes_bare_prompts = True
    stage: Messages | PlainTexts
    """Gives the examples their columns."""

    def settle(self, records: Records, found: ExampleFields) -> bool:
        chat = self.tuning.chat or Chat()
        if chat.template or chat.train_on != "assistant":
            is_last = chat.train_on == "last" and not chat.template
            cure = "choose `columns: [prompt, completion]`" if is_last else "leave it out"
            raise FieldError(f"`{'template' if chat.template else 'train_on'}` needs a tokenizer. Name one, or {cure}")
        with records.blaming("columns"):
            columns = _columns(self.config, records, found)
        messages = Messages(columns, records.name, chat.system, chat.variables, None)
        self.stage = messages if found.is_chat else PlainTexts(columns)
        return "label" in columns.values()


class ChooseExamples(Step):
    """Takes the place of tokenizing. It drops the conversations that lack the answer which the columns need."""

    name = "keep"
    reasons = ()
    reads_text = True

    def __init__(self, config: Config, contents: Mapping[str, UntokenizedExamples]) -> None:
        self._config, self._contents = config, contents

    @property
    def fields(self) -> Sequence[str]:
        return list((self._config.keep or {}).values())

    def names_in_card(self) -> Sequence[str]:
        return ["examples"]

    def describe(self) -> str:
        return f"write as {self._described(next(iter(self._contents)))}"

    def _described(self, source: str) -> str:
        stage = self._contents[source].stage
        return f"{'messages' if isinstance(stage, Messages) else 'plain texts'}: {', '.join(stage.columns)}"

    def check(self, sources: Sequence[Records]) -> None:
        project, first = keeping(self._config.keep or {}, sources), sources[0].name
        for records in sources:
            if self._described(records.name) != self._described(first):
                raise ShardsmithError(
                    f"The source {first} gives {self._described(first)}, and the source {records.name} gives "
                    f"{self._described(records.name)}. Set `chat: true` and `columns` for both, or give each an "
                    "`output` of its own."
                )
            records.add(project)
            if isinstance(stage := self._contents[records.name].stage, Messages):
                records.add(CheckAnswers(list(stage.columns.values()), self._config.on_error == "skip"))
            records.is_stored = True


class MessageColumns(Step):
    def __init__(self, contents: Mapping[str, UntokenizedExamples]) -> None:
        self._contents = contents

    def describe(self) -> None:
        return None

    def stages(self, records: Records) -> Sequence[Stage]:
        return [self._contents[records.name].stage, Measure()]

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        planner.contribute(ExampleNotes())
        parts = [part.repeated() for part in parts]
        chats = {name: content.stage for name, content in self._contents.items() if isinstance(content.stage, Messages)}
        if not chats:
            return planner.with_stages(parts)
        jobs, sink = planner.jobs, GatherNeeds(any(stage.variables for stage in chats.values()))
        handles = jobs.add_tasks(LAYOUT, [part.into(sink) for part in parts])
        listing = jobs.listing([sink.file(handle.stem) for handle in handles], (handle.receipt for handle in handles))
        stages = {name: replace(stage, needs_listing=listing) for name, stage in chats.items()}
        return [part.then(stages[str(part.source)], Measure(), inputs=[listing]) for part in parts]


def _columns(config: Config, source: Records, found: ExampleFields) -> dict[str, str]:
    """Return the kind of each column. Raises FieldError."""
    prompt = ["prompt"] * bool(found.prompt or found.is_chat)
    labels = [field for field in source.schema if field.name.lower() in layouts.LABELS]
    if CHOSEN in found.completions:
        usual = [*prompt, CHOSEN, REJECTED]
        possible = [*usual, *["messages", "completion"] * found.is_chat]
    elif found.completions:
        named = finding.named_in_config(source)
        is_labelled = any(pa.types.is_boolean(field.type) and field.name not in named for field in labels)
        usual = ["messages"] if found.is_chat and not is_labelled else [*prompt, "completion", *["label"] * is_labelled]
        possible = [*prompt, "completion", "solution", *["label"] * bool(labels)]
        possible += ["messages", "reward_model"] * found.is_chat
    else:
        usual, possible = prompt, [*prompt]
    possible += ["data_source"] * found.is_chat
    columns = config.columns or {kind: kind for kind in usual}
    for kind in (kind for kind in columns.values() if kind not in possible):
        raise FieldError(
            f"these examples give no column `{kind}`. Choose from {', '.join(possible)}, "
            "and store the input's own fields with `keep`"
        )
    for name in set(config.keep or ()).intersection([*columns, *[TOOLS, VARIABLES] * found.is_chat]):
        raise FieldError(f"`keep` has `{name}`, which the example fills. Rename it, as in {{my_{name}: {name}}}")
    return columns
