rule index:
    """Gather the index, and publish the manifest."""
    input:
        inputs_of(PLAN.index_id),
    output:
        receipt=PLAN.file("index", id=PLAN.index_id),
        manifest=str(PLAN.output / "manifest.json"),
    log:
        PLAN.log("index", id=PLAN.index_id),
    localrule: True
    conda:
        ENV
    params:
        command=command_of(PLAN.index_id),
    shell:
        "{params.command}"
