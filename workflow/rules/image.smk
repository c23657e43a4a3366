# The step `image`.


use rule job from template as image with:
    """Decode, resize and encode the images of some parts, and store them."""
    input:
        fed_by(records=STEP_BEFORE),
    output:
        PATHS.output_of("image"),
    log:
        PATHS.log("image"),
