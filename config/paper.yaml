# The full design with the authors' search sizes and the whole filter for retraining.
# It is meant for a cluster.
study: paper

search:
  all: { configurations: 50 }
  sekf:
    retrain:
      space: { subset: 1.0 }

runs:
  source_search: { configurations: 100, max_epochs: 1000 }
