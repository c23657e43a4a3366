# The rules that write into the data set. They declare markers, because Snakemake deletes a rule's outputs before it
# runs. The published files are aliases of the rule `index`.

PUBLISH_RULES = {
    "tokenizer": "As a target: make only <output>/tokenizer/.",
    "index": "Gather the index, and publish the data set.",
}

for rule, description in PUBLISH_RULES.items():

    rule:
        name:
            rule
        input:
            inputs_of(rule),
        output:
            **publish_outputs_of(rule),
        log:
            PATHS.single_log(rule),
        localrule: True
        conda:
            ENV
        threads: 1
        resources:
            **resources_of(rule),
        params:
            command=command_of(rule),
        shell:
            "{params.command}"

    SNAKEFILE.describe(rule, description)
