# Find the input, and divide it into parts. Most files need no job for that.
#
#   await_inputs -> scan, split -> sizes -> the planning of all other jobs

# Without tokens in the cache, a further format is packed from the unpacked archives, so those stay.
UNPACKED = temp(PATHS.output_of("split")) if PATHS.tokenizes else PATHS.output_of("split")


checkpoint await_inputs:
    """Wait for the input that rules of a host workflow make. The controller adds those files to this rule."""
    output:
        PATHS.marker("await_inputs"),
    log:
        PATHS.single_log("await_inputs"),
    localrule: True
    conda:
        ENV
    resources:
        **JOBS.resources_of("await_inputs"),
    shell:
        "touch -- {output:q}"


use rule job from template as scan with:
    """Read an archive through, to learn the size of its text. Later jobs read it as a stream."""
    output:
        PATHS.output_of("scan"),
    log:
        PATHS.log("scan"),


use rule job from template as split with:
    """Unpack an archive that is much of the input, so that all cores can share it."""
    output:
        UNPACKED,
    log:
        PATHS.log("split"),


checkpoint sizes:
    """Wait until the archives are measured, since their parts follow from their sizes."""
    input:
        fed_by(single="sizes", archives=("scan", "split")),
    output:
        PATHS.marker("sizes"),
    log:
        PATHS.single_log("sizes"),
    localrule: True
    conda:
        ENV
    resources:
        **JOBS.resources_of("sizes"),
    shell:
        "touch -- {output:q}"


# Where many jobs need the outputs of many others, a listing stands between them. `fed_by` names the rule behind it.
rule listing:
    """Write down a long list, such as the files of a bundle or the outputs of a rule."""
    input:
        JOBS.inputs_of(),
    output:
        PATHS.output_of("listing"),
    log:
        PATHS.log("listing"),
    localrule: True
    conda:
        ENV
    resources:
        **JOBS.resources_of(),
    params:
        command=JOBS.command_of(),
    shell:
        "{params.command}"
