# The steps that have no rules of their own share these: a plugin's, `dedup_lines` and `dedup_substrings`.
#
#   a costly record step:  process -> the next step
#   a corpus step:         gather -> decide -> the next step
#   repeated text:         gather -> decide -> process -> the next step


use rule job from template as process with:
    """Run a costly record step on some parts, and store the result."""
    input:
        fed_by(records=STEP_BEFORE),
    output:
        PATHS.output_of("process"),
    log:
        PATHS.log("process"),


use rule job from template as gather with:
    """Note what a corpus step needs to know of some parts."""
    input:
        fed_by(records=STEP_BEFORE),
    output:
        PATHS.output_of("gather"),
    log:
        PATHS.log("gather"),


use rule job from template as decide with:
    """Make the decision of a corpus step, from the notes on all parts."""
    input:
        fed_by(notes="gather"),
    output:
        PATHS.output_of("decide"),
    log:
        PATHS.log("decide"),
