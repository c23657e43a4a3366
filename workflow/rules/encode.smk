rule encode:
    """Tokenize a part."""
    input:
        cached_inputs,
    output:
        PLAN.file("encode"),
        PLAN.file("encode", "report"),
    log:
        PLAN.log("encode"),
    conda:
        ENV
    params:
        command=command_of(),
    shell:
        "{params.command}"
