"""What the rules ask about their jobs, and who answers.

The Snakemake that the user starts is the controller: it makes the plan. On a cluster each submission parses the
Snakefile again, as a worker. A worker does not plan, for that would list the input again and might come to other ids.
"""

import os
from pathlib import Path
from typing import Any

from shardsmith.errors import without_traceback
from shardsmith.files import fingerprint
from shardsmith.scheduling import tuning
from shardsmith.scheduling.role import Role


def _variable(workflow: Any) -> str:
    """Of the environment, with the path of the saved jobs. Each module has its own."""
    return f"SHARDSMITH_PLAN_{fingerprint([modifier.namespace for modifier in workflow.modifier_stack])}"


def is_worker(workflow: Any) -> bool:
    return bool(workflow.remote_exec) and _variable(workflow) in os.environ


def role_in(workflow: Any, config: Any, checkpoints: Any) -> Role:
    """For the Snakefile that is being parsed. A module is parsed once per `use rule`, and planned once."""
    variable = _variable(workflow)
    known: dict[str, Role] = vars(workflow).setdefault("shardsmith_roles", {})
    if variable not in known:
        tuning.collect_seldom()
        with without_traceback():
            if is_worker(workflow):
                from shardsmith.scheduling.worker import Worker

                known[variable] = Worker(workflow, Path(os.environ[variable]))
            else:
                from shardsmith.scheduling.controller import Controller

                known[variable] = Controller(workflow, config, checkpoints, variable)
    return known[variable]
