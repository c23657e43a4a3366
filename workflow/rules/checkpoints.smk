# The two points at which planning may have to wait. A run that needs neither has no checkpoint job.


checkpoint await_inputs:
    """Wait for the input that rules of a host workflow make. The controller adds those files to this rule."""
    output:
        PATHS.marker("await_inputs"),
    log:
        PATHS.single_log("await_inputs"),
    localrule: True
    conda:
        ENV
    resources:
        **resources_of("await_inputs"),
    shell:
        "touch -- {output:q}"


checkpoint sizes:
    """An archive's parts are known once it has been read through."""
    input:
        inputs_of("sizes"),
    output:
        PATHS.marker("sizes"),
    log:
        PATHS.single_log("sizes"),
    localrule: True
    conda:
        ENV
    resources:
        **resources_of("sizes"),
    shell:
        "touch -- {output:q}"
