"""Learns the model from the counts."""

from shardsmith.core.files import canonical
from shardsmith.pipeline.steps.context import Context
from shardsmith.pipeline.steps.models import ORIGIN
from shardsmith.tokenizers import training
from shardsmith.tokenizers.training.folder import write_folder


def run(job: Context) -> None:
    recipe = training.Recipe(**job.spec["recipe"])
    trained = training.train(job.path(job.spec["counts"]), recipe)
    with job.draft_folder() as folder:
        write_folder(folder, trained.model, job.spec["marks"])
        (folder / ORIGIN).write_text(canonical({"name": f"trained: {recipe.train}", "training_notes": trained.notes}))
    for note in trained.notes:
        job.say(note)
