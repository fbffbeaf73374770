# The settings of `snakemake` in the checkout. docs/settings.md explains every key.
samples: config/samples.tsv

# output: results
# model: tn93
# methods: [nj, bme, lp]
# effort: quick
# bootstrap: 1000
# outgroup: [Platypus]
