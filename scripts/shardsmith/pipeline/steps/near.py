"""The steps `near_match`, `near_compare` and `near_cluster`, which find the near-copies among all signatures."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from shardsmith.corpus import near
from shardsmith.corpus.signatures import Signatures
from shardsmith.pipeline.context import JobContext
from shardsmith.pipeline.matching import Cluster, Compare, Match, SignRecords
from shardsmith.pipeline.tasks import blocks_file
from shardsmith.stages.context import Context


def run(job: JobContext, spec: Match | Compare | Cluster) -> None:
    stems = job.load(spec.signed)
    signatures = Signatures([job.path(SignRecords.signatures_file(stem)) for stem in stems])
    with job.draft(job.file()) as draft:
        if isinstance(spec, Match):
            near.match(signatures, [job.path(blocks_file(stem)) for stem in stems], spec.share, spec.shares, draft)
        elif isinstance(spec, Compare):
            candidates = list(map(job.path, job.load(spec.candidates)))
            near.compare(signatures, candidates, _eligible(job, spec, signatures), spec.threshold, draft)
        else:
            examples = near.cluster(signatures, list(map(job.path, job.load(spec.pairs))), spec.threshold, draft)
            job.save(job.file("examples"), examples)


def _eligible(job: JobContext, spec: Compare, signatures: Signatures) -> Iterator[tuple[int, NDArray[np.bool_]]]:
    """A pass has no verdicts for the last records of a part if they were dropped before it."""
    context = Context(job.output, job.cache.root, job.id, job.say)
    for part, passes in enumerate(spec.passes, spec.first_part):
        is_eligible = np.ones(signatures.starts[part + 1] - signatures.starts[part], np.bool_)
        for own in passes:
            uses = own.verdicts(context).uses[: len(is_eligible)]
            is_eligible[: len(uses)] &= uses > 0
            is_eligible[len(uses) :] = False
        yield part, is_eligible
