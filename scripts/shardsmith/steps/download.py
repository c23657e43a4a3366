"""Copies a model from the hub into the cache, so that no other job needs the network."""

import shutil

from shardsmith.files import canonical
from shardsmith.steps.context import Context
from shardsmith.steps.models import ORIGIN
from shardsmith.tokenizers import hub, locate


def run(job: Context) -> None:
    model = locate.OnHub(**job.spec)
    name, path = hub.fetch(model)
    with job.draft_folder() as folder:
        for copy, original in locate.files_of(path).items():
            shutil.copyfile(original, folder / copy)
        (folder / ORIGIN).write_text(canonical({"hub": {"repository": model.repository, "file": name}}))
    job.say(f"The tokenizer is the file {name} of {model.repository}.")
