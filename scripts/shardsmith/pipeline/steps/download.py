"""Settles which of a model's files is used, and copies it into the cache.

No other job then needs the network, or has to compare a folder's SentencePiece file with its tokenizer.json.
"""

import shutil
from typing import Any

from shardsmith.core.files import canonical
from shardsmith.pipeline import specs
from shardsmith.pipeline.context import JobContext
from shardsmith.stages.model import PROVENANCE
from shardsmith.tokenizers import locate


def run(job: JobContext, spec: specs.Download) -> None:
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
        for copy, original in model.files().items():
            shutil.copyfile(original, folder / copy)
        (folder / PROVENANCE).write_text(canonical(origin))
    job.say(f"The tokenizer is the file {file} of {place}.")
