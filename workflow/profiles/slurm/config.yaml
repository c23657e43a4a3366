# Shardsmith on SLURM. docs/cluster.md says more. Options on the command line win, so add there:
#   --default-resources slurm_account=ACCOUNT slurm_partition=PARTITION
executor: slurm
jobs: 200  # submissions at a time
cores: 1  # of each submission; its jobs take turns
retries: 2  # with twice, then three times the memory and time
latency-wait: 60  # seconds for a node's files to show here
slurm-init-seconds-before-status-checks: 2  # the pause grows with the age of the submissions, up to a minute
rerun-incomplete: true
scheduler: greedy
slurm-pass-command-as-script: true  # a group's command is long, and `sbatch --wrap` would expand what is in its paths
