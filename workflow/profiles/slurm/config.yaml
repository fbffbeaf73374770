# Needs the `slurm` extra, and a file system that the nodes share. To name your partition and
# account, copy this folder and add:
#
#   default-resources:
#     slurm_partition: NAME
#     slurm_account: NAME
executor: slurm
jobs: 100
# Each retry doubles a job's memory and time.
retries: 2
latency-wait: 60
# Otherwise a shell expands any `$` in the result folder's path.
slurm-pass-command-as-script: true
# The plugin would prefer sacct, and then wait for ever on a cluster that keeps no accounts.
slurm-status-command: squeue
# squeue knows of a job at once, and forgets it a few minutes after its end.
slurm-init-seconds-before-status-checks: 5
