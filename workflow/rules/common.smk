# Load the config, and define what the rules share.

from shardsmith.orchestration.snakefile import Snakefile

SNAKEFILE = Snakefile(workflow, checkpoints)
DEFAULT_CONFIG = SNAKEFILE.default_config()

if DEFAULT_CONFIG:

    configfile: DEFAULT_CONFIG


def make_display():
    """The import is here because a cluster job displays nothing, and should start quickly."""
    from shardsmith.cli.terminal.console import Console

    return Console()


JOBS = SNAKEFILE.jobs(config, make_display)
PATHS = JOBS.paths
ENV = "../../envs/shardsmith.yaml"

# A job reads its parts as the step before left them. Which step that is depends on the config. A cheap step such as
# `where` has no rule, and runs within the jobs that read its records.
STEP_BEFORE = (
    # The records are in the input files, or in the result of the last step that stored them.
    *("split", "listing", "extract", "image", "transform", "filtering", "scoring", "process", "encode", "shuffle"),
    # The steps since then have left verdicts, which the job applies as it reads.
    *("blocklist", "screen", "hash", "dedup", "near_cluster", "decide", "layout", "mix"),
)
MODEL = "download", "train"


def fed_by(single=None, **rules):
    """Name a job's inputs by the rules that make them. The plan says which of those rules' jobs it needs.

    `single` is the name of a rule that has one job, and so no wildcard.
    Never mark these as `ancient`: Snakemake then skips all that follows a job which it reruns.
    """
    return unpack(JOBS.named_inputs_of(rules, single))


wildcard_constraints:
    id=JOBS.ID_PATTERN,


module template:
    snakefile:
        "template.smk"
    config:
        {"jobs": JOBS, "env": ENV}
