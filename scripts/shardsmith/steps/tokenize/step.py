"""Plans tokenizing, and the limit on the length that follows it. Cheap to import."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from shardsmith.core.column_kinds import MASK_COLUMNS, PAIR_COLUMNS
from shardsmith.core.column_names import IDS, PAIR, TEXT, TOKENS
from shardsmith.core.errors import ShardsmithError
from shardsmith.engine.checksums import Checksums
from shardsmith.engine.jobs import Jobs, TaskRequest, task_id
from shardsmith.engine.loaders import ReadCached
from shardsmith.engine.parts import Part, TextView
from shardsmith.engine.records import Records, Unplanned
from shardsmith.engine.stage import RemoveColumns, Stage
from shardsmith.engine.step import Planner, Step, described
from shardsmith.engine.tasks import Pipeline
from shardsmith.engine.verdicts import Pass
from shardsmith.steps.publish import TOKENIZER
from shardsmith.steps.tokenize import ENCODE, vocabulary_size
from shardsmith.steps.tokenize.cached_ids import CacheIds, ShortenDropped
from shardsmith.steps.tokenize.content import Documents, Tokenizable
from shardsmith.steps.tokenize.encode import Encode
from shardsmith.steps.tokenize.model import PlannedModel
from shardsmith.steps.tokenize.model_plan import ModelPlan
from shardsmith.steps.tokenize.publishing import PublishTokenizer, TokenizerFiles
from shardsmith.tokenizers import locate

if TYPE_CHECKING:
    import pyarrow as pa

    from shardsmith.engine.context import Context
    from shardsmith.pipeline.config import Config


@dataclass(frozen=True)
class _Encoded(Unplanned):
    """The type of the ids is known only once the model is loaded, and every format holds either."""

    names: list[str]

    def schema(self, given: pa.Schema, context: Context) -> pa.Schema:
        import pyarrow as pa

        ids = [(IDS + name, pa.large_list(pa.uint16())) for name in self.names]
        return pa.schema([*ids, *(item for item in given if not item.name.startswith((TEXT, IDS)))])


@dataclass(frozen=True)
class _Encoding:
    """The task that tokenizes one part. Its id is known before the verdicts for which it may wait."""

    part: Part
    stages: Sequence[Stage]
    model_files: list[str]
    as_npz: bool

    @cached_property
    def id(self) -> str:
        return task_id(ENCODE, self.part.then(*self.stages).into(CacheIds()).task)

    def request(self, passes: Sequence[Pass] = (), inputs: Sequence[str] = ()) -> TaskRequest:
        part = self.part.then(ShortenDropped(list(passes)), inputs=inputs) if passes else self.part
        request = part.then(*self.stages, inputs=self.model_files).into(CacheIds(self.as_npz, list(passes)))
        return request._replace(id=self.id)


class Tokenize(Step):
    name = "keep"
    """The key that names its fields."""
    reasons = ("empty",)

    def __init__(self, config: Config, contents: Mapping[str, Tokenizable], splits: set[str]) -> None:
        self.config, self.contents = config, contents
        self._model = ModelPlan(config, splits)
        self.is_light = not config.keep
        self.links_ids = False
        """Whether the ids are cached as the very npz shards that are published."""
        self.model_and_files: tuple[PlannedModel, list[str]] | None = None
        self.sources: Sequence[Records] = ()
        self.waits_for_verdicts = False
        """Whether its jobs are added by `TokenizeKept`."""
        self._encodings: list[_Encoding] = []
        self._with_texts: set[str] = set()
        """The sources that have texts to tokenize."""

    @property
    def fields(self) -> Sequence[str]:
        return list((self.config.keep or {}).values())

    @property
    def has_pairs(self) -> bool:
        return any(content.has_pairs for content in self.contents.values())

    @property
    def has_masks(self) -> bool:
        return any(content.has_masks for content in self.contents.values()) and not self.has_pairs

    @property
    def tokenized(self) -> set[str]:
        """The sources that are tokenized already."""
        return {records.name for records in self.sources if (data := records.files.data_set) and data.tokenizer}

    def names_in_card(self) -> Sequence[str]:
        return ["tokenize"]

    def describe(self) -> str:
        wanted = self.config.tokenizer
        if isinstance(wanted, str):
            return f"tokenize: {wanted}"
        return described("tokenize", **wanted.model_dump(include={"train", "vocab_size", "tiktoken"}))

    def identity(self) -> Any:
        return [self._model.identity, self._model.libraries, [content.identity for content in self.contents.values()]]

    def check(self, sources: Sequence[Records]) -> None:
        config, self.sources = self.config, sources
        if self.tokenized:
            from shardsmith.steps.tokenize import tokenized

            tokenized.check_tokenizers(config, sets := [file_set for records in sources for file_set in records.sets])
            tokenized.check_framing(config, sets)
        for records in sources:
            self.contents[records.name].before_tokenizing(records)
        self._check_pairs()
        self._check_masks()
        project: Stage = RemoveColumns(None)
        if config.keep:
            from shardsmith.steps.text.project import keeping

            project = keeping(config.keep, sources)
        texts = config.input[0].text or config.text
        for records in sources:
            records.add(
                project, _Encoded(list(PAIR if self.has_pairs else texts if isinstance(texts, dict) else [TOKENS]))
            )
            records.is_stored = True
        self._project = project
        self.links_ids = not config.keep and all(step.keeps_ids for step in sources[0].later_steps)

    def _check_pairs(self) -> None:
        config, has_pairs = self.config, self.has_pairs
        if has_pairs and not all(content.has_pairs for content in self.contents.values()):
            raise ShardsmithError(
                "Preference pairs have other columns than the other sources. Give them an own `output`."
            )
        if has_pairs and config.sequence_length:
            raise ShardsmithError(
                "Preference pairs are not packed. Leave `sequence_length` out; `max_length` limits the length."
            )
        for kind in (config.columns or {}).values():
            if has_pairs and kind not in PAIR_COLUMNS:
                raise ShardsmithError(
                    f"Preference pairs have no column `{kind}`. "
                    f"Leave `columns` out, or choose from {', '.join(PAIR_COLUMNS)}."
                )
            if not has_pairs and kind in PAIR_COLUMNS:
                raise ShardsmithError(
                    f"The column `{kind}` belongs to preference pairs, and the input is not read as such. Leave "
                    "`columns` out, or name the two answers, as in `completion: {chosen: good, rejected: bad}`."
                )

    def _check_masks(self) -> None:
        config = self.config
        # A remote data set gives no defaults.
        if self.has_masks and config.sequence_length and "packing" not in config.model_fields_set:
            raise ShardsmithError(
                "A source holds fine-tuning examples, which must not be cut. Set `packing: best-fit`."
            )
        if self.has_masks and config.columns and set(MASK_COLUMNS).isdisjoint(config.columns.values()):
            for name, content in self.contents.items():
                content.require_mask_column(name)

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        jobs, config, parts = planner.jobs, self.config, [part.then(self._project) for part in parts]
        model, files = self.model_and_files = self._model.add(jobs, parts)
        jobs.add(TOKENIZER, PublishTokenizer(model), files, jobs.id_of(TOKENIZER, planner.fingerprint))
        planner.contribute(TokenizerFiles(model, self._templates()), files)
        for content in self.contents.values():
            content.contribute(planner)
        if "nanogpt" in config.formats:  # The planner itself then reads the model.
            Checksums(jobs.cache).require_inputs_of(model)
        vocabulary_size.require_fit(config, model, jobs.cache.root)
        encode = Encode(model, config.engine, config.bos, config.eos, config.newline, config.parse_special_tokens)
        stages = {name: content.encoding(encode) for name, content in self.contents.items()}
        with_texts = {records.name for records in self.sources if records.text_columns}

        def encoded(part: Part) -> Part:
            if part.source not in with_texts:
                view = TextView(self.decoded(part))
                return replace(part, text_view=view).then(*stages[str(part.source)], inputs=files)
            self._encodings.append(encoding := _Encoding(part, stages[str(part.source)], files, self.links_ids))
            pipeline = Pipeline(ReadCached(f"{ENCODE.name}/{encoding.id}"))
            return replace(part, pipeline=pipeline, inputs=[], stream=None, text_view=TextView(part))

        self._encodings, self._with_texts = [], with_texts
        parts = list(map(encoded, parts))
        return parts if self.waits_for_verdicts else self.with_jobs(parts, jobs)

    def with_jobs(self, parts: list[Part], jobs: Jobs) -> list[Part]:
        """Add the jobs that cache the ids. Of the records that pending verdicts drop, they tokenize only the start.

        New verdicts start these jobs again, if only to find their tasks done. That must not unpack an archive again.
        """
        inputs = (name for encoding in self._encodings for name in encoding.part.inputs)
        shortens = "split" not in map(jobs.feeding_rule, inputs)
        pairs = zip(self._encodings, (part for part in parts if part.source in self._with_texts), strict=True)
        uses = Counter(encoding.id for encoding in self._encodings)  # Two sources may share a task, but not verdicts.
        requests = [
            encoding.request(part.pending, part.pending_inputs)
            if shortens and uses[encoding.id] == 1
            else encoding.request()
            for encoding, part in pairs
        ]
        handles = iter(jobs.add_tasks(ENCODE, requests))
        return [
            part.then(inputs=[next(handles).receipt]) if part.source in self._with_texts else part for part in parts
        ]

    def decoded(self, part: Part) -> Part:
        from shardsmith.steps.tokenize.restoring import Decode

        assert self.model_and_files
        return part.then(Decode(self.model_and_files[0]), inputs=self.model_and_files[1])

    def _templates(self) -> dict[str, str]:
        """Return the user's templates by their names in the output. One that serves all becomes the tokenizer's own."""
        used = list(dict.fromkeys(content.template for content in self.contents.values() if content.is_rendered))
        names = [locate.TEMPLATE] if len(used) == 1 else [f"chat_template.{n + 1}.jinja" for n in range(len(used))]
        return {name: path for name, path in zip(names, used, strict=True) if path}


class TokenizeKept(Step):
    """Adds the jobs of tokenizing after those of the steps that were put off, if their verdicts need no ids."""

    reasons = ()
    takes_pending_verdicts = keeps_ids = is_light = True

    def __init__(self, tokenize: Tokenize, limit: LimitLength) -> None:
        self._tokenize, self._limit = tokenize, limit

    def describe(self) -> None:
        return None

    def check(self, sources: Sequence[Records]) -> None:
        tokenize = self._tokenize
        are_documents = all(type(content) is Documents for content in tokenize.contents.values())
        tokenize.waits_for_verdicts = are_documents and self._limit.keeps_ids

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        return self._tokenize.with_jobs(parts, planner.jobs) if self._tokenize.waits_for_verdicts else parts


class LimitLength(Step):
    """`max_length` and `overlong`. It also drops the examples that have nothing to train on."""

    name = "max_length"
    reasons = ("overlong",)

    def __init__(self, tokenize: Tokenize) -> None:
        self._tokenize, self._config = tokenize, tokenize.config
        may_drop = self._config.max_length or self._config.has_sentence_pairs
        self.is_light = self.keeps_ids = not (
            may_drop or any(content.has_masks for content in tokenize.contents.values())
        )

    def describe(self) -> str | None:
        return f"max_length: {self._config.max_length}, {self._config.overlong}" if self._config.max_length else None

    def stages(self, records: Records) -> Sequence[Stage]:
        config, has_masks, has_pairs = self._config, self._tokenize.has_masks, self._tokenize.has_pairs
        records.needs_whole_documents |= bool(config.max_length)
        if config.has_sentence_pairs:
            from shardsmith.steps.tokenize.sentence_pairs import LimitSentences

            limits = list(filter(None, [config.max_length, config.sequence_length]))
            return [LimitSentences(min(limits), config.overlong == "truncate")] if limits else []
        if not (config.max_length or has_masks or has_pairs):
            return []
        from shardsmith.steps.tokenize.overlong import DropUntrained, Overlong

        row_length = None if config.packing == "concat" else config.sequence_length
        overlong = Overlong(config.max_length, config.overlong == "truncate", bool(config.eos), row_length, has_pairs)
        return [overlong, *[DropUntrained()] * has_masks]

    def plan(self, parts: list[Part], planner: Planner) -> list[Part]:
        def limited(part: Part) -> Part:
            earlier, lacks_drops = part.with_texts(), bool(planner.stages[str(part.source)])
            return replace(part, text_view=TextView(earlier, lacks_drops, self._tokenize.has_masks, self._decoded))

        return planner.with_stages(list(map(limited, parts)))

    def _decoded(self, part: Part) -> Part | None:
        return self._tokenize.decoded(part) if part.source in self._sources_to_decode else None

    @cached_property
    def _sources_to_decode(self) -> set[str]:
        if not self._tokenize.tokenized:
            return set()
        from shardsmith.steps.tokenize.tokenized import sources_to_decode

        return sources_to_decode(self._config, self._tokenize.sources, self._tokenize.contents)
