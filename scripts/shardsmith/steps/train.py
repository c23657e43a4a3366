"""Learns the model from the counts."""

from shardsmith import training
from shardsmith.files import canonical
from shardsmith.steps.context import Context
from shardsmith.steps.models import ORIGIN


def run(job: Context) -> None:
    recipe = training.Recipe(**job.spec["recipe"])
    trained = training.train(job.path(job.spec["counts"]), recipe)
    with job.draft_folder() as folder:
        (folder / ("tokenizer.json" if recipe.train == "byte-bpe" else "tokenizer.model")).write_bytes(trained.model)
        (folder / ORIGIN).write_text(canonical({"training_notes": trained.notes}))
    for note in trained.notes:
        job.say(note)
