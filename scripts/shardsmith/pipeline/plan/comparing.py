"""Plans dedup and the hold-out, and decides by which text each source's records are compared for them."""

from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan import pipelines
from shardsmith.pipeline.plan.inputs import FileSet
from shardsmith.pipeline.plan.jobs import Jobs
from shardsmith.pipeline.plan.pipelines import Planned, Selection
from shardsmith.pipeline.plan.preparation import Preparation
from shardsmith.pipeline.settings.matching import Near
from shardsmith.sources.splits import is_for_training

_HARD_TEXTS = (
    " Two  Words , isn't\tit ?\r\n\n",
    "\xe9 e\u0301 \ufb01 \uff21\xa0\u200b\x00\x07 \u2581 \U00013000 \U0001f6a2 ",
)
"""Between them, they have something that each kind of normaliser changes and that each small vocabulary lacks."""


def sources_to_decode(config: Config, sets: list[FileSet], preparations: dict[str, Preparation]) -> set[str]:
    """Return the sources whose records are compared by the text that their ids decode to, after any truncation.

    A tokenized data set has no other text. So that a record has one identity from whatever source, those beside it are
    compared in the same way, unless decoding would only give back the text that they have.
    """
    data_sets = {own.source: own.data_set for own in sets if own.data_set}
    if not (data_sets and config.tokenizes and (config.dedup or config.validation)):
        return set()
    chats = {name for name, own in preparations.items() if own.examples and own.examples.chat}
    if not (others := preparations.keys() - {*data_sets, *chats}):
        return set(preparations)
    from shardsmith.dataset.tokenizer import Tokenizer

    tokenizer = Tokenizer(next(iter(data_sets.values())).location)
    is_exact = all(tokenizer.decode(tokenizer.encode(text)) == text for text in _HARD_TEXTS)
    is_exact &= not (config.newline or config.parse_special_tokens or config.overlong == "truncate")
    return preparations.keys() - (others if is_exact else set())


def selections(
    jobs: Jobs, config: Config, texts: list[Planned], screens: list[Selection], survivors: list[Planned] | None
) -> list[Selection]:
    """Return the passes for each part. Of two copies, the held-out one stays, and otherwise the earlier.

    A document that another step drops is never kept in place of its copy. `screens` drop the contaminated ones, and
    `survivors` has what is left after tokenizing, if that drops any.
    """
    order = sorted(range(len(texts)), key=lambda number: is_for_training(texts[number].split))
    texts, screens = [texts[number] for number in order], [screens[number] for number in order]
    survivors = survivors and [survivors[number] for number in order]
    is_near, earlier = isinstance(config.dedup, Near), screens
    # Exact copies of a text have the same length, but those of an example may differ in what is trained.
    by_masks = bool(survivors and _has_masks(survivors) and _drops_copies(config, texts))
    if survivors and (is_near or by_masks):
        from shardsmith.pipeline.plan import near

        earlier = near.survivors(jobs, survivors)
    candidates = map(_surviving, earlier, texts) if by_masks else map(Selection.applied, screens, texts)
    found = pipelines.selections(jobs, config, list(candidates))
    if isinstance(config.dedup, Near):
        from shardsmith.pipeline.plan import near

        if config.tunes:
            from shardsmith.stages.tuning.turn_texts import TurnTexts

            texts = [part.then(TurnTexts()) for part in texts]
        near.add(jobs, config.dedup.near, config.compared_field, texts, earlier, found)
    by_number = dict(zip(order, found, strict=True))
    return [by_number[number] for number in range(len(order))]


def _has_masks(parts: list[Planned]) -> bool:
    from shardsmith.stages.overlong import DropUntrained

    return any(isinstance(stage, DropUntrained) for part in parts for stage in part.pipeline.stages)


def _drops_copies(config: Config, parts: list[Planned]) -> bool:
    return bool(config.dedup or (config.validation and len({is_for_training(part.split) for part in parts}) == 2))


def _surviving(survivors: Selection, part: Planned) -> Planned:
    from shardsmith.corpus.matches import KeepSurvivors

    return part.then(*map(KeepSurvivors, survivors.later), inputs=survivors.inputs)
