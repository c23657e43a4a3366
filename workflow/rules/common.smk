# Load the config, and define the helpers with which rules look up their jobs.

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


wildcard_constraints:
    id=r"[0-9a-f]{20}(-[0-9]+)?(\.[^/]+)?",


# In these helpers, `single` is the name of a rule that has one job and therefore no wildcard.


def id_of(wildcards, single=None):
    """The wildcard goes on with the job's file, split and format, for those who read the log or the graph."""
    return single or wildcards.id.partition(".")[0]


def inputs_of(single=None):
    """Never mark these as `ancient`: Snakemake then skips all that follows a job which it reruns."""
    return lambda wildcards: JOBS.inputs(id_of(wildcards, single))


def command_of(single=None):
    """A job's id says when it must run again. Taking `output` keeps Snakemake from comparing commands as well."""
    return lambda wildcards, output: JOBS.command(id_of(wildcards, single))


def resources_of(single=None):
    """Each further attempt asks for more."""
    return {
        "mem_mb": lambda wildcards, attempt: JOBS.size(id_of(wildcards, single)).mem_mb * attempt,
        "runtime": lambda wildcards, attempt: JOBS.size(id_of(wildcards, single)).minutes * attempt,
    }


def submission_of(wildcards):
    return JOBS.group(id_of(wildcards))


def outputs_of(rule):
    outputs = PATHS.outputs(rule)
    if rule in ("download", "train"):
        return directory(outputs)
    # Without tokens in the cache, a further format is packed from the unpacked archives, so those stay.
    return temp(outputs) if rule == "split" and PATHS.tokenizes else outputs


def publish_outputs_of(rule):
    outputs = {"receipt": PATHS.marker(rule)}
    if rule == "index":
        outputs["page"] = report(PATHS.page, category="Data set", labels={"output": PATHS.output})
    return outputs
