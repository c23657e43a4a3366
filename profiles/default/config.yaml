# Snakemake's options for this workflow. Those on the command line win.
rerun-incomplete: true  # a job's files are whole or absent, so one that was killed can simply run again
scheduler: greedy  # the default starts a solver for every round of jobs
