# Fine-tuning examples that are stored as messages, without a tokenizer.


use rule job from template as layout with:
    """Note whether the messages of some parts have tools or further keys."""
    input:
        fed_by(records=STEP_BEFORE),
    output:
        PATHS.output_of("layout"),
    log:
        PATHS.log("layout"),
