rule split:
    """Unpack a big archive once. Other files are read in place, by range."""
    output:
        (str if NAMES.keeps_copies else temp)(NAMES.file("split")),
    log:
        NAMES.log("split"),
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


checkpoint sizes:
    """An archive's parts are known once it is unpacked."""
    input:
        NAMES.unmeasured,
    output:
        NAMES.file("sizes", id=NAMES.sizes_id),
    log:
        NAMES.log("sizes", id=NAMES.sizes_id),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory_of(NAMES.sizes_id),
        runtime=minutes_of(NAMES.sizes_id),
    shell:
        "touch -- {output:q}"


rule listing:
    """Write down a long list, such as the files of a bundle."""
    input:
        inputs_of(),
    output:
        NAMES.file("listing"),
    log:
        NAMES.log("listing"),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory_of(),
        runtime=minutes_of(),
    params:
        content=lambda wildcards, output: ROLE.items(wildcards.id),
    shell:
        "cat <<< {params.content:q} > {output:q}.draft && mv -- {output:q}.draft {output:q}"
