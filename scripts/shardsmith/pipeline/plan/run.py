"""A whole run, as the Snakefile sees it."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from shardsmith import __version__
from shardsmith.core import serial
from shardsmith.core.wording import counted
from shardsmith.pipeline import specs
from shardsmith.pipeline.cache import Cache
from shardsmith.pipeline.checksums import Checksums, record_file
from shardsmith.pipeline.config import Config, Training
from shardsmith.pipeline.plan import comparing, guesses, mixing, pipelines, repeats, vocabulary
from shardsmith.pipeline.plan.batches import Scheduling
from shardsmith.pipeline.plan.inputs import FileSet, file_sets
from shardsmith.pipeline.plan.jobs import Job, Jobs
from shardsmith.pipeline.plan.packing import is_plain_npz, packing
from shardsmith.pipeline.plan.parts import Archive, Part, divide, heavy_streams
from shardsmith.pipeline.plan.pipelines import Planned, Selection
from shardsmith.pipeline.plan.preparation import Finishing, Preparation, finishing_of_tokens, users_templates
from shardsmith.pipeline.plan.tokenizer import ModelPlan
from shardsmith.pipeline.rules import STEPS
from shardsmith.pipeline.settings.matching import Near
from shardsmith.stages.base import Stage
from shardsmith.stages.encode import Encode
from shardsmith.stages.model import Model, TransformersModel

if TYPE_CHECKING:
    from shardsmith.pipeline.plan.overlap import OverlapPlan


class Plan:
    """Only the jobs that measure archives are known at first. `complete` adds the rest once those have run."""

    def __init__(self, config: Config, scheduling: Scheduling | None = None) -> None:
        self.config = config
        self.cache = Cache(config.output)
        self.output = self.cache.output
        self.jobs = Jobs(self.cache, scheduling or Scheduling())
        self.cache.refuse_foreign()
        sets = guesses.settled(config, list(file_sets(config, self.output)))
        repeats.refuse_unintended(config, sets)
        self._model = ModelPlan(config, {files.split for files in sets}) if config.tokenizes else None
        self.preparations, self.finishing = _stages(config, sets, self.cache.root)
        self.sets = [replace(files, reading=self.preparations[files.source].reading) for files in sets]
        guesses.require_plain_dialects(config, self.sets)
        self.portions = mixing.portions(config, sets)
        self._data_sets = {own.source: own for own in sets if own.data_set}
        self._overlap = _overlap(config, self.output)
        self.parts = [part for files in self.sets for part in divide(files)]
        self.weight = sum(part.weight for part in self.parts)
        self.unpacked_streams = heavy_streams(self.parts)
        splits = [self._measuring(part) for part in self.parts if isinstance(part, Archive)]
        self.unmeasured = [self.cache.path(job.file()) for job in splits if not self._is_measured(job)]
        """The outputs of the jobs that must run before `complete`, because they find the sizes of archives."""

        self._settings = config.model_dump(mode="json", exclude={"output"})
        everything = serial.fingerprint(
            [__version__, specs.READING_VERSION, STEPS, self._settings, self.preparations, self.finishing],
            [[part.stamps, part.span, part.origin.split] for part in self.parts],
            self._model and [self._model.identity, self._model.libraries],
            self._overlap and self._overlap.identity,
        )
        self.index_id, self.tokenizer_id = (self.jobs.id_of(step, everything) for step in ("index", "tokenizer"))

    def complete(self) -> None:
        if self.index_id in self.jobs.by_id:
            return
        jobs, config = self.jobs, self.config
        parts = pipelines.prepared(jobs, [own for part in self.parts for own in self._ranges(part)], self.preparations)
        model, model_files = self._model.add(jobs, parts) if self._model else (None, [])
        jobs.add("tokenizer", specs.PublishTokenizer(model), model_files, self.tokenizer_id)
        texts = [self._with_text(part, model, model_files) for part in parts]
        screens, test_sets = self._overlap.add(jobs, texts) if self._overlap else ([Selection() for _ in parts], None)
        records = [part.then(*self.preparations[str(part.source)].to_store) for part in parts]
        records = self._encoded(records, model, model_files) if model else records
        records = [
            screen.applied(one).then(*self.finishing.dropping) for screen, one in zip(screens, records, strict=True)
        ]
        if model:
            decoded = comparing.sources_to_decode(config, self.sets, self.preparations)
            texts = [
                _decoded(one, model, model_files) if one.source in decoded else text
                for one, text in zip(records, texts, strict=True)
            ]
        selections = comparing.selections(jobs, config, texts, screens, records if self.finishing.dropping else None)
        finished = [
            side
            for one, selection in zip(records, selections, strict=True)
            for side in selection.sides(one, config.validation)
        ]
        finished, quotas = mixing.mixed(jobs, config, self.portions, finished) if self.portions else (finished, None)
        finished = [one.then(*self.finishing.shaping) for one in finished]
        if config.tunes and not model:
            from shardsmith.pipeline.plan import messages

            finished = messages.written(jobs, self.preparations, finished)
        shares: list[specs.Share] = []
        if config.seed is not None:
            finished, shares = pipelines.shuffled(jobs, finished, config.seed, config.shard_size)
        packed = packing(jobs, config, finished)
        inputs = jobs.listing([[own.source, own.split, own.stamps] for own in self.sets])
        spec = specs.Publish(
            shares=shares + packed.shares,
            merged=packed.merged,
            config=self._settings,
            formats={name: config.options_of(name) for name in config.formats},
            model=model,
            templates=users_templates(self.preparations.values()),
            classes={own.source: own.reading.classes for own in self.sets if own.reading.classes},
            test_sets=test_sets,
            quotas=quotas,
            inputs=inputs,
            jobs=[*jobs.by_id, self.index_id],
            tasks=jobs.task_ids,
            is_trial=any(own.limit for own in self.sets),
        )
        jobs.add(
            "index",
            spec,
            [*packed.receipts, inputs, *model_files, *([test_sets.receipt] if test_sets else [])],
            self.index_id,
        )

    def _encoded(self, parts: list[Planned], model: Model, model_files: list[str]) -> list[Planned]:
        config = self.config
        if "nanogpt" in config.formats:  # The planner itself then reads the model.
            Checksums(self.cache).require_inputs_of(model)
        vocabulary.require_fit(config, model, self.cache.root)
        encode = Encode(model, config.engine, config.bos, config.eos, config.newline, config.parse_special_tokens)
        encoding = [part.then(*self._encoding(str(part.source), encode), inputs=model_files) for part in parts]
        unchanged = {name for name, own in self._data_sets.items() if not own.decodes}
        are_texts = [part.source not in unchanged for part in parts]
        return pipelines.cached_where(self.jobs, "encode", encoding, are_texts, is_plain_npz(config))

    def _with_text(self, part: Planned, model: Model | None, model_files: list[str]) -> Planned:
        """Return the prepared records with the text in which test items are looked for."""
        data = self._data_sets.get(str(part.source))
        if model and data and not data.decodes:
            return _decoded(part, model, model_files)
        return part.then(*self.preparations[str(part.source)].to_compare)

    def _encoding(self, source: str, encode: Encode) -> list[Stage]:
        if files := self._data_sets.get(source):
            from shardsmith.pipeline.plan import tokenized

            has_texts = any(not (own.data_set or own.tuning) for own in self.sets)
            return tokenized.encoding(files, encode.model, has_texts and encode.bos is None, self.config.keep or {})
        if self.config.has_sentence_pairs:
            from shardsmith.stages.sentence_pairs import JoinSentences

            is_trained = isinstance(self.config.tokenizer, Training)  # Its side files are not for encoding.
            model = encode.model if is_trained else TransformersModel(encode.model.place, encode.model.libraries)
            unframed = replace(encode, model=model, bos=False, eos=False)
            return [unframed, JoinSentences(unframed, encode.bos, encode.eos)]
        if not (examples := self.preparations[source].examples):
            return [encode]
        from shardsmith.pipeline.plan.tuning import encoding

        return encoding(self.config, examples, encode)

    def _measuring(self, archive: Archive) -> Job:
        spec = specs.Unpack(archive.stamps[0], archive.origin.reading)
        step = "scan" if archive.is_streamed(self.weight) else "split"
        return self.jobs.add(step, spec, weight=archive.weight, labels=[archive.label])

    def _ranges(self, part: Part) -> list[Part]:
        if part.stream and part.stream in self.unpacked_streams:
            spec, weight = specs.Unpack(part.stream, part.origin.reading), self.unpacked_streams[part.stream]
            return [replace(part, unpacked=self.jobs.add("split", spec, weight=weight).file())]
        if not isinstance(part, Archive):
            return [part]
        job = self._measuring(part)
        Checksums(self.cache).require([name := self._size_file(job)])
        return part.parts(job.file() if job.step == "split" else None, json.loads((self.cache.root / name).read_text()))

    def _size_file(self, job: Job) -> str:
        return job.file("size" if job.step == "split" else "main")

    def _is_measured(self, job: Job) -> bool:
        """A job that was killed may have left the size, but not yet its checksum."""
        return all((self.cache.root / name).exists() for name in (self._size_file(job), record_file(job.file())))

    def inputs(self, id: str) -> list[str]:
        return [self.cache.path(name) for name in self.jobs.by_id[id].inputs]

    def describe(self) -> str:
        files: Counter[str] = Counter()
        sizes: Counter[str] = Counter()
        for own in self.sets:
            files[own.split] += len(own.files)
            sizes[own.split] += sum(file.size for file in own.files)
        return "\n".join(
            f"Split {split}: {counted(count, 'file')}, {sizes[split] / 1e6:,.1f} MB" for split, count in files.items()
        )


def _decoded(records: Planned, model: Model, model_files: list[str]) -> Planned:
    from shardsmith.stages.tokenized import Decode

    return records.then(Decode(model), inputs=model_files)


def _overlap(config: Config, output: Path) -> "OverlapPlan | None":
    if not config.decontaminate:
        return None
    from shardsmith.pipeline.plan.overlap import OverlapPlan

    return OverlapPlan(config, output)


def _stages(config: Config, sets: list[FileSet], cache: Path) -> tuple[dict[str, Preparation], Finishing]:
    """The usual run, from a field of text to one column of ids, needs no look at the records and so no Arrow."""
    others = config.keep, config.max_length, config.tunes, config.decontaminate, isinstance(config.dedup, Near)
    is_usual = config.tokenizes and len(config.columns or ()) < 2 and not any(others)
    if is_usual and all(
        own.reading.text and not ("{" in own.text or own.where or own.transform or own.filters or own.data_set)
        for own in sets
    ):
        return {own.source: Preparation(own.reading) for own in sets}, finishing_of_tokens(config)
    from shardsmith.pipeline.plan.probing import probe

    return probe(config, sets, cache)
