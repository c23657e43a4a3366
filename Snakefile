# Shardsmith: raw corpora in, training-ready shards out. README.md says how to run it.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/split.smk"
include: "workflow/rules/tokenizer.smk"
include: "workflow/rules/encode.smk"
include: "workflow/rules/mix.smk"
include: "workflow/rules/pack.smk"
include: "workflow/rules/index.smk"


rule all:
    default_target: True
    input:
        rules.index.output,
        inputs_of(PLAN.index_id),


onstart:
    SESSION.start()


onsuccess:
    SESSION.end()


onerror:
    SESSION.end()
