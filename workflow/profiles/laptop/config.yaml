# One machine. `treefit run` also keeps the jobs' declared memory within the machine's.
executor: local
cores: all
