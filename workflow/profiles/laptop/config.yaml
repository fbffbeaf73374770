# One machine. `treefit run` also keeps the jobs' declared memory within the machine's.
executor: local
cores: all
# That limit is there to spare a cluster's queue, and Snakemake waits out the span before it exits.
max-jobs-per-timespan: 1000/0s
