"""Plans fine-tuning data without a tokenizer, which is written as messages or as plain texts."""

from dataclasses import replace

import pyarrow as pa

from shardsmith.chat import layouts
from shardsmith.core.errors import ShardsmithError
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan import examples
from shardsmith.pipeline.plan.examples import ExampleFields
from shardsmith.pipeline.plan.jobs import Jobs
from shardsmith.pipeline.plan.pipelines import Planned
from shardsmith.pipeline.plan.preparation import Preparation
from shardsmith.pipeline.plan.source_probe import SourceProbe
from shardsmith.pipeline.settings.tuning import Chat
from shardsmith.pipeline.sinks import GatherNeeds
from shardsmith.stages.base import Stage
from shardsmith.stages.fields import FieldError
from shardsmith.stages.measure import Measure
from shardsmith.stages.project import Project
from shardsmith.stages.tuning import CHOSEN, REJECTED
from shardsmith.stages.tuning.messages import TOOLS, VARIABLES, CheckAnswers, Messages, PlainTexts


def preparation(config: Config, source: SourceProbe, project: Project) -> Preparation:
    tuning = source.files.tuning
    if tuning is None and source.files.data_set:
        raise ShardsmithError(
            f"The source {source.files.source} is a finished data set, whose records are only copied. To read its "
            "examples, name the Parquet folder of each split in `input`, as in results/train/parquet."
        )
    if tuning is None:
        raise ShardsmithError(
            f"The source {source.files.source} holds no fine-tuning examples, unlike another, and without a tokenizer "
            "they cannot share columns. Give it an `output` of its own, or set `tokenizer`."
        )
    chat, key = tuning.chat or Chat(), "completion" if tuning.completion else "chat"
    with source.blaming(key):
        found = examples.find(tuning, source, takes_bare_prompts=True)
        if chat.template or chat.train_on != "assistant":
            is_last = chat.train_on == "last" and not chat.template
            cure = "choose `columns: [prompt, completion]`" if is_last else "leave it out"
            raise FieldError(f"`{'template' if chat.template else 'train_on'}` needs a tokenizer. Name one, or {cure}")
    with source.blaming("columns"):
        columns = _columns(config, source, found)
    kinds = list(columns.values())
    prepared = examples.preparation(config, source, found, project, key, stores_label="label" in kinds)
    if not found.is_chat:
        return replace(prepared, messages=PlainTexts(columns))
    return replace(
        prepared,
        rest=[*prepared.rest, CheckAnswers(kinds, config.on_error == "skip")],
        messages=Messages(columns, source.files.source, chat.system, chat.variables, None),
    )


def _columns(config: Config, source: SourceProbe, found: ExampleFields) -> dict[str, str]:
    """Return the kind of each column. Raises FieldError."""
    prompt = ["prompt"] * bool(found.prompt or found.is_chat)
    labels = [field for field in source.available if field.name.lower() in layouts.LABELS]
    if CHOSEN in found.completions:
        usual = [*prompt, CHOSEN, REJECTED]
        possible = [*usual, *["messages", "completion"] * found.is_chat]
    elif found.completions:
        named = examples.named_in_config(source, config.keep or {})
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


def require_same_columns(preparations: dict[str, Preparation]) -> None:
    def described(stage: Stage | None) -> str:
        assert isinstance(stage, Messages | PlainTexts)
        return f"{', '.join(stage.columns)} as {'messages' if isinstance(stage, Messages) else 'plain texts'}"

    (first, columns), *others = ((name, described(own.messages)) for name, own in preparations.items())
    for name, other in others:
        if other != columns:
            raise ShardsmithError(
                f"The source {first} gives {columns}, and the source {name} gives {other}. "
                "Set `chat: true` and `columns` for both, or give each an `output` of its own."
            )


def written(jobs: Jobs, preparations: dict[str, Preparation], parts: list[Planned]) -> list[Planned]:
    """Return the parts with their final columns."""
    stages = {source: own.messages for source, own in preparations.items() if own.messages}
    chats = {source: stage for source, stage in stages.items() if isinstance(stage, Messages)}
    if chats:
        has_variables = any(stage.variables for stage in chats.values())
        done = jobs.add_tasks("layout", [part.into(GatherNeeds(has_variables)) for part in parts])
        listing = jobs.listing([GatherNeeds.file(own.stem) for own in done], (own.receipt for own in done))
        stages = {source: replace(stage, needs_listing=listing) for source, stage in chats.items()}
        parts = [part.then(inputs=[listing]) for part in parts]
    return [part.then(stages[str(part.source)], Measure()) for part in parts]
