# The filters, such as `fineweb` and `language`. Those that follow each other share their jobs.


use rule job from template as filtering with:
    """Apply the filters to the documents of some parts, and store the result."""
    input:
        fed_by(records=STEP_BEFORE, classifier="prepare_classifier"),
    output:
        PATHS.output_of("filtering"),
    log:
        PATHS.log("filtering"),
