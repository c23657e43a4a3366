"""Learns the model from the counts."""

from shardsmith.core.files import canonical
from shardsmith.pipeline import specs
from shardsmith.pipeline.context import JobContext
from shardsmith.stages.model import PROVENANCE
from shardsmith.tokenizers import training
from shardsmith.tokenizers.training.folder import write_folder


def run(job: JobContext, spec: specs.Train) -> None:
    recipe = spec.recipe
    trained = training.train(job.path(spec.counts), recipe)
    with job.draft_folder() as folder:
        write_folder(folder, trained.model, spec.marks)
        (folder / PROVENANCE).write_text(
            canonical({"name": f"trained: {recipe.train}", "training_notes": trained.notes})
        )
    for note in trained.notes:
        job.say(note)
