# Shardsmith: raw corpora in, training-ready shards out. README.md says how to run it.

# A plain `include:` would leave this file without a default target.
workflow.include("workflow/Snakefile", overwrite_default_target=True)
