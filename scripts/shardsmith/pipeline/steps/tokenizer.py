"""Puts the model alone into the output, for those who want no shards yet."""

from shardsmith.core.errors import ShardsmithError
from shardsmith.dataset import stamps
from shardsmith.dataset.tokenizer_files import place_tokenizer
from shardsmith.pipeline.steps.context import Context
from shardsmith.pipeline.steps.models import model_files


def run(job: Context) -> None:
    if not job.spec["model"]:
        raise ShardsmithError("The config says `tokenizer: none`, so there is none to make. Leave the target out.")
    storage, files = job.cache.storage, model_files(job, job.spec["model"])
    paths = place_tokenizer(storage, files)
    text = f"The tokenizer is {storage.name(paths[0])}."
    if paths == list(files):
        job.save({"stamps": stamps.of_published(storage, paths)})
    else:
        job.save({"stamps": dict.fromkeys(files)})  # These never hold, so every such run says where the tokenizer is.
        text += f" The data set in {storage.location} keeps its own until a whole run replaces both."
    job.conclude(text)
