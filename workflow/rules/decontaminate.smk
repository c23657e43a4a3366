# The step `decontaminate`.
#
#   test_items -> screen -> the next step


use rule job from template as test_items with:
    """Index the n-grams of the test sets."""
    input:
        fed_by(files="listing"),
    output:
        PATHS.output_of("test_items"),
    log:
        PATHS.log("test_items"),


use rule job from template as screen with:
    """Look for test items in the documents of some parts, and note which to drop."""
    input:
        fed_by(records=STEP_BEFORE, test_items="test_items"),
    output:
        PATHS.output_of("screen"),
    log:
        PATHS.log("screen"),
