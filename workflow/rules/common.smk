# Who knows the jobs of the run, and how a rule looks its job up there.

from pathlib import Path

from shardsmith import scheduling

# --configfile replaces config.yaml; Snakemake alone would merge the two. A cluster job needs no config.
if not (workflow.overwrite_configfiles or workflow.modifier.skip_configfile or scheduling.is_worker(workflow)):
    from shardsmith.session import default_config

    configfile: default_config(Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parent.parent)


ROLE = scheduling.role_in(workflow, config, checkpoints)
NAMES = ROLE.names
ENV = "../../envs/shardsmith.yaml"


wildcard_constraints:
    id=r"[0-9a-f]{20}(-[0-9]+)?",


def inputs_of(fixed=None):
    """Never `ancient`: Snakemake then skips all that follows a job which it reruns, and reports success."""
    return lambda wildcards: ROLE.inputs(fixed or wildcards.id)


def command_of(fixed=None):
    """A job's id says when it must run again. Taking `output` keeps Snakemake from comparing commands as well."""
    return lambda wildcards, output: ROLE.command(fixed or wildcards.id)


def memory_of(fixed=None):
    return lambda wildcards, attempt: ROLE.size(fixed or wildcards.id).mem_mb * attempt


def minutes_of(fixed=None):
    return lambda wildcards, attempt: ROLE.size(fixed or wildcards.id).minutes * attempt


def submission_of(wildcards):
    return ROLE.group(wildcards.id)
