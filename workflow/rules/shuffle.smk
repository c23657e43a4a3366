# The step `shuffle`. Each job of `pack` then reads one range of the keys from all parts.


use rule job from template as shuffle with:
    """Give the records of some parts random keys, and store them in that order."""
    input:
        fed_by(records=STEP_BEFORE),
    output:
        PATHS.output_of("shuffle"),
    log:
        PATHS.log("shuffle"),
