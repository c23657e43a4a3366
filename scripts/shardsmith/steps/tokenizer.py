"""Puts the model alone into the output, for those who want no shards yet."""

import filecmp
import shutil

from shardsmith.errors import ShardsmithError
from shardsmith.files import whole
from shardsmith.steps.context import Context
from shardsmith.steps.models import model_files
from shardsmith.store import claims, manifest


def run(job: Context) -> None:
    if not job.spec["model"]:
        raise ShardsmithError("The config says `tokenizer: none`, so there is none to make. Leave the target out.")
    files, ours = model_files(job, job.spec["model"]), claims.owned(job.output)
    for path, original in files.items():
        claims.refuse_to_replace(job.output, path, ours)
        claims.claim(job.output, path)
        target = job.output / path
        if not (target.exists() and filecmp.cmp(original, target, shallow=False)):
            manifest.withdraw(job.output)  # any shards here are of another model
            with whole(target, job.output) as draft:
                shutil.copyfile(original, draft)
    for path in ours.difference(files):
        if path.startswith("tokenizer/"):
            manifest.withdraw(job.output)
            (job.output / path).unlink(missing_ok=True)
    job.save({"stamps": job.cache.stamps(files)})
    job.conclude(f"The tokenizer is {job.output / next(iter(files))}.")
