rule hash:
    """Hash the documents of a part."""
    input:
        inputs_of(),
    output:
        NAMES.file("hash"),
        NAMES.file("hash", "traits"),
    log:
        NAMES.log("hash"),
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


rule dedup:
    """Find the copies in one range of the hashes."""
    input:
        inputs_of(),
    output:
        NAMES.file("dedup"),
    log:
        NAMES.log("dedup"),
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


rule shuffle:
    """Give the records of a part random keys, and sort them."""
    input:
        inputs_of(),
    output:
        NAMES.file("shuffle"),
        NAMES.file("shuffle", "report"),
    log:
        NAMES.log("shuffle"),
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
