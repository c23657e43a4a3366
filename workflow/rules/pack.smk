rule pack:
    """Write a shard in one format."""
    input:
        inputs_of(),
    output:
        PLAN.file("pack"),
    log:
        PLAN.log("pack"),
    priority: 1
    conda:
        ENV
    params:
        command=command_of(),
    shell:
        "{params.command}"
