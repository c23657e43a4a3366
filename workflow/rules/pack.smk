rule pack:
    """Write a shard in one format, or a few from one untokenized file."""
    input:
        inputs_of(),
    output:
        NAMES.file("pack"),
    log:
        NAMES.log("pack"),
    priority: 1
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
