# Thousands of short jobs: the default scheduler would spend longer choosing than they take to run.
# This profile overrides any --profile key by key, so cores and resources stay out of it.
scheduler: greedy
scheduler-subsample: 64
rerun-incomplete: true
show-failed-logs: true
