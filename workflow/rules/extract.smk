# The step `extract`.


use rule job from template as extract with:
    """Take the main text out of the web pages of some parts, and store it."""
    input:
        fed_by(records=STEP_BEFORE),
    output:
        PATHS.output_of("extract"),
    log:
        PATHS.log("extract"),
