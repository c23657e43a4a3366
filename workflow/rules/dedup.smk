# The step `dedup`. The hold-out of `validation` uses `hash` too, so that copies of a text stay together.
#
#   exact:  hash -> dedup -> the next step
#   near:   those two, and minhash -> near_match -> near_compare -> near_cluster -> the next step


use rule job from template as survivors with:
    """Note which records of some parts are left after tokenizing, so that only those are compared."""
    input:
        fed_by(records=STEP_BEFORE),
    output:
        PATHS.output_of("survivors"),
    log:
        PATHS.log("survivors"),


use rule job from template as hash with:
    """Hash the documents of some parts."""
    input:
        fed_by(records=STEP_BEFORE, survivors="survivors"),
    output:
        PATHS.output_of("hash"),
    log:
        PATHS.log("hash"),


use rule job from template as dedup with:
    """Find the copies in one range of the hashes."""
    input:
        fed_by(hashes="hash"),
    output:
        PATHS.output_of("dedup"),
    log:
        PATHS.log("dedup"),


use rule job from template as minhash with:
    """Make the MinHash signatures of the documents of some parts."""
    input:
        fed_by(records=STEP_BEFORE, survivors="survivors"),
    output:
        PATHS.output_of("minhash"),
    log:
        PATHS.log("minhash"),


use rule job from template as near_match with:
    """Find the documents that share a band, in one range of the keys."""
    input:
        fed_by(signatures="minhash"),
    output:
        PATHS.output_of("near_match"),
    log:
        PATHS.log("near_match"),


use rule job from template as near_compare with:
    """Compare the documents of some parts with their candidates."""
    input:
        fed_by(candidates="near_match", exact_copies=("hash", "dedup", "listing")),
    output:
        PATHS.output_of("near_compare"),
    log:
        PATHS.log("near_compare"),


use rule job from template as near_cluster with:
    """Decide which near-copies are dropped."""
    input:
        fed_by(pairs="near_compare"),
    output:
        PATHS.output_of("near_cluster"),
        PATHS.output_of("near_cluster", "examples"),
    log:
        PATHS.log("near_cluster"),
