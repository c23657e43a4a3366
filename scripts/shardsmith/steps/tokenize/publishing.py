"""Puts the model into the output: with the data set, or alone. Cheap to import."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from shardsmith.engine.specs import Work
from shardsmith.engine.step import Contribution
from shardsmith.steps.tokenize.model import PlannedModel

if TYPE_CHECKING:
    from shardsmith.engine.job_context import JobContext
    from shardsmith.report.report import Report
    from shardsmith.steps.publish.publication import Publication


@dataclass(frozen=True)
class TokenizerFiles(Contribution):
    model: PlannedModel
    templates: dict[str, str]
    """The user's chat templates, by the names that they get beside the tokenizer."""

    def add_to(self, publication: Publication, job: JobContext) -> None:
        publication.model = self.model.stored(job.cache.root).path
        infos = [account.metrics.tokenizer for account in publication.accounts if account.metrics.tokenizer]
        # Conversations get no BOS or EOS from us, so a source that does is the one to tell of.
        if not (info := max(infos, key=lambda info: info.added["eos"] is not None, default=None)):
            return
        publication.manifest["tokenizer"] = {
            **self.model.describe(job.cache.root),
            "library": info.library,
            "engine": info.engine,
            "vocab_size": max(info.vocab_size for info in infos),  # A source may lack tokens that were added since.
            **{f"{role}_id": id for role, id in info.own_ids.items()},
            "added": info.added,
        }
        publication.manifest["versions"] |= info.versions
        templates = {f"tokenizer/{name}": Path(path) for name, path in self.templates.items()}
        publication.files = self.model.files(job.cache.root, job.output) | templates | publication.files

    def report(self, report: Report, job: JobContext) -> None:
        from shardsmith.steps.tokenize.report import add_to

        add_to(report)


@dataclass(frozen=True)
class PublishTokenizer(Work):
    """Puts the model alone into the output, for those who want no shards yet."""

    model: PlannedModel

    def run(self, job: JobContext) -> None:
        from shardsmith.dataset import stamps
        from shardsmith.dataset.tokenizer_files import place_tokenizer
        from shardsmith.engine.cache import Receipt

        storage, files = job.cache.storage, self.model.files(job.cache.root, job.output)
        paths = place_tokenizer(storage, files)
        text = f"The tokenizer is {storage.name(paths[0])}."
        if paths == list(files):
            job.save(job.file(), Receipt(stamps=stamps.of_published(storage, paths)))
        else:
            # These stamps never hold, so every such run says where the tokenizer is.
            job.save(job.file(), Receipt(stamps=dict.fromkeys(files)))
            text += f" The data set in {storage.location} keeps its own until a whole run replaces both."
        job.conclude(text)
