rule download:
    """Fetch a model from the hub."""
    output:
        directory(PLAN.file("download")),
    log:
        PLAN.log("download"),
    localrule: True
    conda:
        ENV
    params:
        command=command_of(),
    shell:
        "{params.command}"


rule count:
    """Count the words of a part."""
    input:
        inputs_of(),
    output:
        PLAN.file("count"),
    log:
        PLAN.log("count"),
    conda:
        ENV
    params:
        command=command_of(),
    shell:
        "{params.command}"


rule merge:
    """Add up the counts."""
    input:
        inputs_of(),
    output:
        PLAN.file("merge"),
    log:
        PLAN.log("merge"),
    conda:
        ENV
    params:
        command=command_of(),
    shell:
        "{params.command}"


rule train:
    """Learn a model from the counts."""
    input:
        inputs_of(),
    output:
        directory(PLAN.file("train")),
    log:
        PLAN.log("train"),
    conda:
        ENV
    params:
        command=command_of(),
    shell:
        "{params.command}"


rule tokenizer:
    """As a target: make only <output>/tokenizer/."""
    input:
        inputs_of(PLAN.tokenizer_id),
    output:
        PLAN.file("tokenizer", id=PLAN.tokenizer_id),
    log:
        PLAN.log("tokenizer", id=PLAN.tokenizer_id),
    localrule: True
    conda:
        ENV
    params:
        command=command_of(PLAN.tokenizer_id),
    shell:
        "{params.command}"
