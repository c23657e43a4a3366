rule hash:
    """Hash the documents of a part."""
    input:
        inputs_of(),
    output:
        PLAN.file("hash"),
        PLAN.file("hash", "traits"),
    log:
        PLAN.log("hash"),
    conda:
        ENV
    params:
        command=command_of(),
    shell:
        "{params.command}"


rule dedup:
    """Find the copies in one range of the hashes."""
    input:
        inputs_of(),
    output:
        PLAN.file("dedup"),
    log:
        PLAN.log("dedup"),
    conda:
        ENV
    params:
        command=command_of(),
    shell:
        "{params.command}"


rule shuffle:
    """Give the records of a part random keys, and sort them."""
    input:
        inputs_of(),
    output:
        PLAN.file("shuffle"),
        PLAN.file("shuffle", "report"),
    log:
        PLAN.log("shuffle"),
    conda:
        ENV
    params:
        command=command_of(),
    shell:
        "{params.command}"
