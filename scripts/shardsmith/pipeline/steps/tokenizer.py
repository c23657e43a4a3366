"""Puts the model alone into the output, for those who want no shards yet."""

from shardsmith.core.errors import ShardsmithError
from shardsmith.dataset import stamps
from shardsmith.dataset.tokenizer_files import place_tokenizer
from shardsmith.pipeline import specs
from shardsmith.pipeline.cache import Receipt
from shardsmith.pipeline.context import JobContext


def run(job: JobContext, spec: specs.PublishTokenizer) -> None:
    if not spec.model:
        raise ShardsmithError("The config says `tokenizer: none`, so there is none to make. Leave the target out.")
    storage, files = job.cache.storage, spec.model.files(job.cache.root, job.output)
    paths = place_tokenizer(storage, files)
    text = f"The tokenizer is {storage.name(paths[0])}."
    if paths == list(files):
        job.save(job.file(), Receipt(stamps=stamps.of_published(storage, paths)))
    else:
        # These stamps never hold, so every such run says where the tokenizer is.
        job.save(job.file(), Receipt(stamps=dict.fromkeys(files)))
        text += f" The data set in {storage.location} keeps its own until a whole run replaces both."
    job.conclude(text)
