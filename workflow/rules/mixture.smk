# A mixture of sources, by `weight` or `token_budget`.
#
#   tally -> mix -> the next step


use rule job from template as tally with:
    """Count the tokens of each document of some parts."""
    input:
        fed_by(records=STEP_BEFORE),
    output:
        PATHS.output_of("tally"),
    log:
        PATHS.log("tally"),


use rule job from template as mix with:
    """Decide how much of each source goes into the mixture."""
    input:
        fed_by(tallies="tally"),
    output:
        PATHS.output_of("mix"),
    log:
        PATHS.log("mix"),
