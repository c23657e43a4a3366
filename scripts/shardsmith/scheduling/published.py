"""Makes the manifest a target without declaring it as an output, which Snakemake would delete before a rerun."""

import os
from typing import Any


def alias(workflow: Any, manifest: str, receipt: str) -> None:
    """Whoever asks for `manifest` gets the job that makes `receipt`."""
    build = workflow._build_dag

    def build_with_alias() -> None:
        dag = workflow.dag
        file2jobs = dag.file2jobs
        dag.file2jobs = lambda file, **options: file2jobs(receipt if file == manifest else file, **options)
        for files in dag.targetfiles, dag.forcefiles, dag.untilfiles, dag.omitfiles, dag.priorityfiles:
            if manifest in files:
                files.remove(manifest)
                files.add(receipt)
        if workflow.is_main_process and not (os.path.exists(receipt) and os.path.exists(manifest)):
            dag.forcefiles.add(receipt)
        build()

    workflow._build_dag = build_with_alias
