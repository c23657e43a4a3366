rule split:
    """Unpack a big archive once. Other files are read in place, by range."""
    output:
        (temp if PLAN.config.tokenizes else str)(PLAN.file("split")),
    log:
        PLAN.log("split"),
    conda:
        ENV
    params:
        command=command_of(),
    shell:
        "{params.command}"


checkpoint sizes:
    """An archive's parts are known once it is unpacked."""
    input:
        PLAN.unmeasured,
    output:
        PLAN.file("sizes", id=PLAN.sizes_id),
    log:
        PLAN.log("sizes", id=PLAN.sizes_id),
    localrule: True
    conda:
        ENV
    shell:
        "touch -- {output:q}"


rule listing:
    """Write down a long list, such as the files of a bundle."""
    input:
        inputs_of(),
    output:
        PLAN.file("listing"),
    log:
        PLAN.log("listing"),
    localrule: True
    conda:
        ENV
    params:
        content=lambda wildcards, output: PLAN.jobs.items(wildcards.id),
    shell:
        "cat <<< {params.content:q} > {output:q}.draft && mv -- {output:q}.draft {output:q}"
