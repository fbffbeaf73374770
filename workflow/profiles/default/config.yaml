# What every run needs, on top of any --profile.
keep-going: true
rerun-incomplete: true
# The default scheduler solves an integer program whenever a job ends, which outlasts small jobs.
scheduler: greedy
