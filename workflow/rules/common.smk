# The plan of the run, and how a rule looks its jobs up in it.

import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from shardsmith import session

# --configfile replaces config.yaml; Snakemake alone would merge the two.
if not workflow.overwrite_configfiles and not workflow.modifier.skip_configfile:

    configfile: session.default_config(Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parent.parent)


SESSION = session.Session(config, workflow.configfiles)
PLAN = SESSION.plan
ENV = "../../envs/shardsmith.yaml"
PYTHON = "python" if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method else sys.executable


wildcard_constraints:
    id=r"[0-9a-f]{20}(-[0-9]+)?",


def job_id(wildcards, fixed):
    id = fixed or wildcards.id
    if id not in PLAN.jobs.by_id:
        if PLAN.unmeasured:
            checkpoints.sizes.get()
        PLAN.complete()
    return id


def inputs_of(fixed=None):
    """Never `ancient`: Snakemake then skips all that follows a job which it reruns, and reports success."""
    return lambda wildcards: PLAN.inputs(job_id(wildcards, fixed))


def command_of(fixed=None):
    """A job's id says when it must run again. Taking `output` keeps Snakemake from comparing commands as well."""
    return lambda wildcards, output: SESSION.command(PYTHON, job_id(wildcards, fixed))
