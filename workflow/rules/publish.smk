# The rules that write into the data set. They declare markers, because Snakemake deletes a rule's outputs before it
# runs. The published files are aliases of the rule `index`.

PUBLISH_RULES = {
    "tokenizer": "As a target: make only <output>/tokenizer/.",
    "index": "Gather the index, and publish the data set.",
}

for step, description in PUBLISH_RULES.items():

    rule:
        name:
            step
        input:
            inputs_of(step),
        output:
            **publish_outputs_of(step),
        log:
            PATHS.single_log(step),
        localrule: True
        conda:
            ENV
        threads: 1
        resources:
            **resources_of(step),
        params:
            command=command_of(step),
        shell:
            "{params.command}"

    SNAKEFILE.describe(step, description)
