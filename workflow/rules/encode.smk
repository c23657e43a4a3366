rule encode:
    """Tokenize a part."""
    input:
        inputs_of(),
    output:
        NAMES.file("encode"),
        NAMES.file("encode", "report"),
    log:
        NAMES.log("encode"),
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
