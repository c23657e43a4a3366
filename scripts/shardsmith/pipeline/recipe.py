"""The list of steps that a config stands for. Its keys are short for steps, which have their places here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.content import Content
from shardsmith.engine.file_sets import FileSet
from shardsmith.engine.step import Step, Wait
from shardsmith.steps.columns.step import TokenColumns
from shardsmith.steps.publish.step import Publish
from shardsmith.steps.read.guesses import sources_by_name
from shardsmith.steps.settings import step_of
from shardsmith.steps.tokenize.content import Documents, Tokenizable
from shardsmith.steps.tokenize.step import LimitLength, Tokenize, TokenizeKept
from shardsmith.steps.write.step import Write

if TYPE_CHECKING:
    from shardsmith.pipeline.config import Config
    from shardsmith.steps.read.settings import Source


class Entry(NamedTuple):
    step: Step
    sources: tuple[str, ...] | None = None
    """The names of those that it applies to. None for all."""


class Recipe(NamedTuple):
    entries: list[Entry]
    contents: Mapping[str, Content]
    """What the records of each source hold."""


class _Ending(NamedTuple):
    """The steps that turn the cleaned records into those that are stored."""

    contents: Mapping[str, Content]
    first: Step
    limit: list[Step]
    columns: Step
    after_waiting: Sequence[Step] = ()
    """They follow the steps that were put off, if there are any."""


def recipe_of(config: Config, sets: Mapping[str, Sequence[FileSet]]) -> Recipe:
    """`sets` has the splits of each source that has files."""
    given = {name: source for name, source in sources_by_name(config).items() if name in sets}
    entries = _joined(_with_first_steps(list(named_steps(config, given)), sets))

    waiting: list[Entry] = []
    while entries and entries[-1].step.waits and entries[-1].sources is None:
        waiting.insert(0, entries.pop())
    early = next((n for n, entry in enumerate(waiting) if entry.step.waits == Wait.FOR_LENGTH_LIMIT), len(waiting))
    ending = (_tokenizing if config.tokenizes else _as_messages if config.tunes else _as_records)(config, given, sets)
    entries += [Entry(ending.first), *waiting[:early], *map(Entry, ending.limit), *waiting[early:]]
    entries += map(Entry, ending.after_waiting if waiting else ())
    entries += map(Entry, _last_steps(config, ending.columns))
    return Recipe(entries, ending.contents)


def named_steps(config: Config, given: Mapping[str, Source]) -> Iterator[Entry]:
    """Yield the steps that the config names for these sources, in `steps` or by a key, in their order."""
    yield from (Entry(step_of(item), (name,)) for name, source in given.items() for item in source.steps)
    yield from (Entry(step_of(item)) for item in config.steps)
    yield from _short_forms(config, given)


def _short_forms(config: Config, given: Mapping[str, Source]) -> Iterator[Entry]:
    """A source may have its own `where`, `transform` and `filters`. Those that agree share a step, and so its jobs."""
    for key in "where", "transform", "filters":
        values = {name: config.of_source(source, key) for name, source in given.items()}
        for value in {repr(value): value for value in values.values() if value}.values():
            names = tuple(name for name in values if values[name] == value)
            items = [filter.model_dump(exclude_unset=True) for filter in value] if key == "filters" else [{key: value}]
            yield from (Entry(step_of(item), names if len(names) < len(given) else None) for item in items)
    if config.decontaminate:
        yield Entry(step_of({"decontaminate": config.decontaminate}))
    if config.dedup:
        yield Entry(step_of({"dedup": config.dedup}))


def _with_first_steps(entries: list[Entry], sets: Mapping[str, Sequence[FileSet]]) -> Iterator[Entry]:
    """Yield the entries, with the `first_step` of its kind for each source that lacks it."""
    added: dict[tuple[int, str], list[str]] = {}
    for name, splits in sets.items():
        applied = {place: step.name for place, (step, names) in enumerate(entries) if names is None or name in names}
        needed = next((files.kind.first_step for files in splits if files.kind), None)
        if needed and needed not in applied.values():
            later = (place for place, other in applied.items() if other not in step_of({needed: None}).follows)
            added.setdefault((next(later, len(entries)), needed), []).append(name)
    for place in range(len(entries) + 1):
        for (before, needed), lacking in added.items():
            if before == place:
                yield Entry(step_of({needed: None}), tuple(lacking) if len(lacking) < len(sets) else None)
        yield from entries[place : place + 1]


def _joined(entries: Iterable[Entry]) -> list[Entry]:
    found: list[Entry] = []
    for entry in entries:
        if found and found[-1].sources == entry.sources and (both := found[-1].step.joined(entry.step)):
            found[-1] = Entry(both, entry.sources)
        else:
            found.append(entry)
    return found


def _last_steps(config: Config, columns: Step) -> Iterator[Step]:
    if config.validation:
        from shardsmith.steps.hold_out import HoldOut

        yield HoldOut(config)
    if config.mixes:
        from shardsmith.steps.mixture.step import Mixture

        yield Mixture(config)
    yield columns
    if config.seed is not None:
        from shardsmith.steps.shuffle.step import Shuffle

        yield Shuffle(config.seed, config.shard_size)
    yield Write(config)
    yield Publish(config)


def _tokenizing(config: Config, given: Mapping[str, Source], sets: Mapping[str, Sequence[FileSet]]) -> _Ending:
    tokenized = {name for name in given if (data := sets[name][0].data_set) and data.tokenizer}
    has_texts = any(not (name in tokenized or config.tuning_of(source)) for name, source in given.items())

    def content(name: str, source: Source) -> Tokenizable:
        if name in tokenized:
            from shardsmith.steps.tokenize.tokenized import Tokenized

            return Tokenized(config, config.text_of(source), sets[name], has_texts)
        if tuning := config.tuning_of(source):
            from shardsmith.steps.examples.content import Examples

            return Examples(config, tuning)
        return Documents(config, config.text_of(source))

    contents = {name: content(name, source) for name, source in given.items()}
    tokenize = Tokenize(config, contents, {files.split for splits in sets.values() for files in splits})
    limit = LimitLength(tokenize)
    return _Ending(contents, tokenize, [limit], TokenColumns(tokenize), [TokenizeKept(tokenize, limit)])


def _as_messages(config: Config, given: Mapping[str, Source], sets: Mapping[str, Sequence[FileSet]]) -> _Ending:
    from shardsmith.steps.examples.message_steps import ChooseExamples, MessageColumns, UntokenizedExamples

    contents = {}
    for name, source in given.items():
        if not (tuning := config.tuning_of(source)):
            raise ShardsmithError(
                f"The source {name} holds no fine-tuning examples, unlike another, and without a tokenizer they "
                "cannot share columns. Give it an `output` of its own, or set `tokenizer`."
            )
        contents[name] = UntokenizedExamples(config, tuning)
    return _Ending(contents, ChooseExamples(config, contents), [], MessageColumns(contents))


def _as_records(config: Config, given: Mapping[str, Source], sets: Mapping[str, Sequence[FileSet]]) -> _Ending:
    from shardsmith.steps.store.content import PlainRecords
    from shardsmith.steps.store.step import Store, StoredColumns

    contents = {name: PlainRecords(config.text_of(source), config.columns) for name, source in given.items()}
    return _Ending(contents, store := Store(config), [], StoredColumns(store))
