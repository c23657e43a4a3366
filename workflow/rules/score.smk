# The step `score`. The filter `language` has its model prepared here too.
#
#   with a model:  prepare_classifier -> scoring -> the next step
#   with `like`:   gather -> train_classifier -> scoring -> the next step


rule prepare_classifier:
    """Fetch a fastText model if it is on the hub, and store it in the form that jobs map."""
    output:
        directory(PATHS.output_of("prepare_classifier")),
    log:
        PATHS.log("prepare_classifier"),
    localrule: True
    conda:
        ENV
    resources:
        **JOBS.resources_of(),
    params:
        command=JOBS.command_of(),
    shell:
        "{params.command}"


use rule job from template as train_classifier with:
    """Train a classifier on samples of the liked documents and of the corpus."""
    input:
        fed_by(samples="gather"),
    output:
        directory(PATHS.output_of("train_classifier")),
    log:
        PATHS.log("train_classifier"),


use rule job from template as scoring with:
    """Score the documents of some parts, and store the new column."""
    input:
        fed_by(records=STEP_BEFORE, classifier=("prepare_classifier", "train_classifier")),
    output:
        PATHS.output_of("scoring"),
    log:
        PATHS.log("scoring"),
