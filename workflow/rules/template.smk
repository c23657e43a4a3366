# What the rules with many jobs have in common. Each of them adds its sentence, inputs, outputs and log.
# The wildcard `id` starts with a job's fingerprint, by which the job is looked up in the plan.

JOBS = config["jobs"]


rule job:
    wildcard_constraints:
        id=JOBS.ID_PATTERN,
    group:
        JOBS.submission_of
    conda:
        config["env"]
    threads: JOBS.threads_of
    resources:
        **JOBS.resources_of(),
    params:
        command=JOBS.command_of(),
    shell:
        "{params.command}"
