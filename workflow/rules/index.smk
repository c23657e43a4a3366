rule index:
    """Gather the index, and publish the manifest."""
    input:
        inputs_of(NAMES.index_id),
    output:
        receipt=NAMES.file("index", id=NAMES.index_id),
        page=report(
            NAMES.file("index", "page", id=NAMES.index_id), category="Data set", labels={"output": NAMES.output}
        ),
    log:
        NAMES.log("index", id=NAMES.index_id),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory_of(NAMES.index_id),
        runtime=minutes_of(NAMES.index_id),
    params:
        command=command_of(NAMES.index_id),
    shell:
        "{params.command}"
