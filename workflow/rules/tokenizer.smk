rule download:
    """Fetch a model from the hub."""
    output:
        directory(NAMES.file("download")),
    log:
        NAMES.log("download"),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory_of(),
        runtime=minutes_of(),
    params:
        command=command_of(),
    shell:
        "{params.command}"


rule count:
    """Count the words of a part."""
    input:
        inputs_of(),
    output:
        NAMES.file("count"),
    log:
        NAMES.log("count"),
    group:
        submission_of
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory_of(),
        runtime=minutes_of(),
    params:
        command=command_of(),
    shell:
        "{params.command}"


rule merge:
    """Add up the counts."""
    input:
        inputs_of(),
    output:
        NAMES.file("merge"),
    log:
        NAMES.log("merge"),
    group:
        submission_of
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory_of(),
        runtime=minutes_of(),
    params:
        command=command_of(),
    shell:
        "{params.command}"


rule train:
    """Learn a model from the counts."""
    input:
        inputs_of(),
    output:
        directory(NAMES.file("train")),
    log:
        NAMES.log("train"),
    group:
        submission_of
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory_of(),
        runtime=minutes_of(),
    params:
        command=command_of(),
    shell:
        "{params.command}"


rule tokenizer:
    """As a target: make only <output>/tokenizer/."""
    input:
        inputs_of(NAMES.tokenizer_id),
    output:
        NAMES.file("tokenizer", id=NAMES.tokenizer_id),
    log:
        NAMES.log("tokenizer", id=NAMES.tokenizer_id),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory_of(NAMES.tokenizer_id),
        runtime=minutes_of(NAMES.tokenizer_id),
    params:
        command=command_of(NAMES.tokenizer_id),
    shell:
        "{params.command}"
