rule encode:
    """Tokenize a part."""
    input:
        inputs_of(),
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
