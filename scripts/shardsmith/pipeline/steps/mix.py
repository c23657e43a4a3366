"""Decides how much of each source goes into the mixture."""

from shardsmith.corpus import mixture, quotas
from shardsmith.pipeline.context import JobContext
from shardsmith.pipeline.mixing import Mix


def run(job: JobContext, spec: Mix) -> None:
    listed = job.load(spec.tallies)
    tallies = {name: [job.path(file) for source, file in listed if source == name] for name in spec.portions}
    profiles = {name: mixture.profile(paths) for name, paths in tallies.items()}
    available = {name: int(profile[-1]) for name, profile in profiles.items()}
    asked = quotas.asked(spec.portions, available, spec.budget)
    quotas.require_enough(spec.portions, available, asked)
    job.save(job.file(), {name: mixture.quota(tallies[name], profiles[name], asked[name]) for name in asked})
