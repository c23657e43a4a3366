"""A whole run, as the Snakefile sees it."""

import json
from collections import Counter
from pathlib import Path

from shardsmith import __version__
from shardsmith.core.files import WORK, fingerprint
from shardsmith.pipeline.config import Config
from shardsmith.pipeline.plan import feeds
from shardsmith.pipeline.plan.cache import Cache
from shardsmith.pipeline.plan.inputs import file_sets
from shardsmith.pipeline.plan.jobs import READING_VERSION, STEPS, Job, Jobs
from shardsmith.pipeline.plan.names import Names
from shardsmith.pipeline.plan.packing import packing
from shardsmith.pipeline.plan.parts import Archive, Part, divide
from shardsmith.pipeline.plan.reading import Need, unpacking
from shardsmith.pipeline.plan.records import checked_schema
from shardsmith.pipeline.plan.tokenizer import ModelPlan
from shardsmith.report.wording import counted


class Plan:
    """Only the jobs that unpack archives are known at first. `complete` adds the rest once those have run."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.cache = Cache(config.output)
        self.output = self.cache.output
        self.jobs = Jobs(self.cache)
        self.cache.refuse_foreign()
        self.sets = list(file_sets(config, self.output))
        self._model = ModelPlan(config, {files.split for files in self.sets}) if config.tokenizes else None
        self._schema = checked_schema(config, self.sets)
        self.parts = [part for files in self.sets for part in divide(files)]
        splits = [unpacking(self.jobs, part) for part in self.parts if isinstance(part, Archive)]
        self.unmeasured = [self.cache.path(job.file()) for job in splits if not self._size_file(job).exists()]
        """The unpacked copies that must be made before `complete`, because their sizes are not known yet."""

        self._settings = config.model_dump(mode="json", exclude={"output"})
        everything = fingerprint(
            [__version__, READING_VERSION, STEPS, self._settings],
            [[part.stamps, part.span, part.origin.split] for part in self.parts],
            self._model and [self._model.identity, self._model.libraries],
        )
        self.index_id, self.tokenizer_id = (self.jobs.id_of(step, everything) for step in ("index", "tokenizer"))
        self.sizes_id = self.jobs.id_of("sizes", self.unmeasured)

    def complete(self) -> None:
        if self.index_id in self.jobs.by_id:
            return
        jobs, config = self.jobs, self.config
        parts = [own for part in self.parts for own in self._ranges(part)]
        model = None
        if self._model:
            found = self._model.add(jobs, parts)
            model = Need({**found.spec, "libraries": self._model.libraries}, found.inputs)
            jobs.add("tokenizer", {"model": model.spec}, model.inputs, self.tokenizer_id)
        else:
            jobs.add("tokenizer", {"model": None}, id=self.tokenizer_id)
        own = feeds.part_feeds(jobs, config, parts, model, self._schema)
        accounts: list[feeds.Account] = []
        if config.seed is not None:
            own, accounts = feeds.shuffled(jobs, own, config.seed)
        packed = packing(jobs, config, own, accounts)
        inputs = jobs.listing(
            [[own.source, own.split, [(file.path, file.size, file.version) for file in own.files]] for own in self.sets]
        )
        spec = {
            **packed.spec,
            "inputs": inputs,
            "config": self._settings,
            "formats": {name: config.options_of(name) for name in config.formats},
            "model": model and model.spec,
            "classes": {own.source: own.reading.classes for own in self.sets if own.reading.classes},
            "live": [*jobs.by_id, self.index_id, self.sizes_id],
        }
        jobs.add("index", spec, [*packed.inputs, inputs, *(model.inputs if model else [])], self.index_id)

    def _ranges(self, part: Part) -> list[Part]:
        if not isinstance(part, Archive):
            return [part]
        job = unpacking(self.jobs, part)
        return part.parts(job.file(), json.loads(self._size_file(job).read_text()))

    def _size_file(self, split: Job) -> Path:
        return Path(self.cache.path(split.file("size")))

    @property
    def names(self) -> Names:
        folders = str(self.output), str(self.cache.root), str(self.output / WORK / "logs")
        ids = self.index_id, self.tokenizer_id, self.sizes_id
        return Names(*folders, *ids, self.unmeasured, not self.config.tokenizes)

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
