# Turn text into ids. A model in a local file needs no job of its own.
#
#   download, or count -> merge -> train -> encode -> the next step


rule download:
    """Fetch a model from the hub, choose among a folder's files, or store a rank file."""
    output:
        directory(PATHS.output_of("download")),
    log:
        PATHS.log("download"),
    localrule: True
    conda:
        ENV
    resources:
        **JOBS.resources_of(),
    params:
        command=JOBS.command_of(),
    shell:
        "{params.command}"


use rule job from template as count with:
    """Count the words of some parts."""
    input:
        fed_by(records=STEP_BEFORE),
    output:
        PATHS.output_of("count"),
    log:
        PATHS.log("count"),


use rule job from template as merge with:
    """Add up the counts."""
    input:
        fed_by(counts="count"),
    output:
        PATHS.output_of("merge"),
    log:
        PATHS.log("merge"),


use rule job from template as train with:
    """Learn a model from the counts."""
    input:
        fed_by(counts="merge"),
    output:
        directory(PATHS.output_of("train")),
    log:
        PATHS.log("train"),


use rule job from template as encode with:
    """Tokenize some parts, and store the ids."""
    input:
        fed_by(records=STEP_BEFORE, model=MODEL),
    output:
        PATHS.output_of("encode"),
    log:
        PATHS.log("encode"),
