# Shardsmith: raw corpora in, training-ready shards out. README.md says how to run it.

from shardsmith.orchestration.internals.workflow import include_with_default_target

include_with_default_target(workflow, "workflow/Snakefile")
