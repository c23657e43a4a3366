"""Puts the model alone into the output, for those who want no shards yet."""

from shardsmith.errors import ShardsmithError
from shardsmith.steps.context import Context
from shardsmith.steps.models import model_files
from shardsmith.store import claims, manifest
from shardsmith.store.storage import described


def run(job: Context) -> None:
    if not job.spec["model"]:
        raise ShardsmithError("The config says `tokenizer: none`, so there is none to make. Leave the target out.")
    storage = job.cache.storage
    files, ours = model_files(job, job.spec["model"]), claims.owned(storage)
    for path, original in files.items():
        claims.refuse_to_replace(storage, path, ours)
        storage.claim(path)
        if not storage.holds(file := described(path, original.read_bytes())):
            manifest.withdraw(storage)  # any shards here are of another model
            storage.put(original, file)
    if outdated := [path for path in ours.difference(files) if path.startswith("tokenizer/")]:
        manifest.withdraw(storage)
        storage.remove(outdated)
    job.save({"stamps": job.cache.stamps(files)})
    job.conclude(f"The tokenizer is {storage.name(next(iter(files)))}.")
