# What every run needs, on top of any --profile.
keep-going: true
rerun-incomplete: true
# The default scheduler solves an integer program whenever a job ends, which outlasts small jobs.
scheduler: greedy
# Any change in a job's settings, or in treefit's code or rules, reaches it as a newer input. The
# other triggers would only redo a file because `all_steps` made it, or another rule did.
rerun-triggers: [mtime]
