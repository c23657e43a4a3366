"""Settles which of a model's files is used, and copies it into the cache.

No other job then needs the network, or has to compare a folder's SentencePiece file with its tokenizer.json.
A rank file gets its settings from the config beside it, so that the folder is a whole tokenizer. A vocab.json and
its merges.txt become a tokenizer.json.
"""

import shutil
from dataclasses import dataclass
from typing import Any

from shardsmith.core.errors import InputError
from shardsmith.core.files import canonical, sha256_of
from shardsmith.engine.job_context import JobContext
from shardsmith.engine.specs import Work
from shardsmith.steps.tokenize.model import PROVENANCE, UsersModel
from shardsmith.tokenizers import json_file, locate
from shardsmith.tokenizers.rank_settings import Settings


@dataclass(frozen=True)
class Download(Work):
    model: UsersModel
    repository: str | None = None
    """None for a folder of the user's, among whose files one has to be chosen."""
    file: str | None = None
    rank_settings: Settings | None = None
    """Set if the model is a rank file of the user's, which is stored together with these."""

    def run(self, job: JobContext) -> None:
        _download(job, self)


def _download(job: JobContext, spec: Download) -> None:
    if spec.rank_settings:
        return _store_ranks(job, spec.model, spec.rank_settings)
    origin: dict[str, Any] = {"name": spec.model.name}
    if spec.repository:
        from shardsmith.tokenizers import hub

        place = spec.repository
        model, file, revision = hub.fetch(locate.OnHub(place, spec.file))
        origin["hub"] = {"repository": place, "file": file, "revision": revision}
    else:
        model = spec.model.unchanged()
        place, file = spec.model.name, model.path.name
    with job.draft_folder() as folder:
        files = model.files()
        if locate.VOCAB in files:
            (folder / locate.JSON).write_bytes(json_file.text_of(model).encode())
            del files[locate.VOCAB], files[locate.MERGES]
        for copy, original in files.items():
            (folder / copy).parent.mkdir(exist_ok=True)
            shutil.copyfile(original, folder / copy)
        (folder / PROVENANCE).write_text(canonical(origin))
    job.say(f"The tokenizer is the file {file} of {place}.")


def _store_ranks(job: JobContext, model: UsersModel, settings: Settings) -> None:
    """The file is read here once, so that an error names the user's file and not its copy."""
    from shardsmith.tokenizers import ranks

    path = locate.rank_file(model.name)
    settings = settings.with_bos_of(path)
    ranks.read_ranks(path, settings)
    with job.draft_folder() as folder:
        shutil.copyfile(path, folder / locate.RANKS)
        if sha256_of(folder / locate.RANKS) != model.identity:
            raise InputError(model.name, "was changed during the run", "Run again")
        (folder / locate.RANK_SETTINGS).write_bytes(settings.to_json())
        (folder / PROVENANCE).write_text(canonical({"name": model.name}))
    if warning := settings.warning_for(path):
        job.say(warning)
