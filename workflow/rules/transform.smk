# The step `transform`.


use rule job from template as transform with:
    """Run the user's own code on the records of some parts, and store the result."""
    input:
        fed_by(records=STEP_BEFORE),
    output:
        PATHS.output_of("transform"),
    log:
        PATHS.log("transform"),
