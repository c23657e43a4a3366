# The rules that write into the data set. They declare markers, because Snakemake deletes a rule's outputs before it
# runs. The published files are aliases of the rule `index`.


rule tokenizer:
    """As a target: make only <output>/tokenizer/."""
    input:
        fed_by(single="tokenizer", model=MODEL),
    output:
        receipt=PATHS.marker("tokenizer"),
    log:
        PATHS.single_log("tokenizer"),
    localrule: True
    conda:
        ENV
    resources:
        **JOBS.resources_of("tokenizer"),
    params:
        command=JOBS.command_of("tokenizer"),
    shell:
        "{params.command}"


rule index:
    """Gather the index, and publish the data set."""
    input:
        fed_by(
            single="index",
            shards="pack",
            model=MODEL,
            input_files="listing",
            test_items="test_items",
            classifiers="train_classifier",
            seen_sets="hash",
        ),
    output:
        receipt=PATHS.marker("index"),
        page=report(PATHS.page, category="Data set", labels={"output": PATHS.output}),
    log:
        PATHS.single_log("index"),
    localrule: True
    conda:
        ENV
    resources:
        **JOBS.resources_of("index"),
    params:
        command=JOBS.command_of("index"),
    shell:
        "{params.command}"
