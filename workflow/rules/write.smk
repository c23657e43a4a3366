# Write the shards. They stay out of the data set until `index` publishes them.


use rule job from template as pack with:
    """Write the shards of some parts in one format."""
    input:
        fed_by(records=STEP_BEFORE),
    output:
        PATHS.output_of("pack"),
    log:
        PATHS.log("pack"),
    priority: 1
