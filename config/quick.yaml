# A small but real study: both systems, both inits and every optimizer, in 72 trials.
study: quick

source_search: { configurations: 4, max_epochs: 200 }
runs:
  source_search: { configurations: 1, max_epochs: 80 }

search:
  all: { configurations: 4, max_epochs: 20 }
  sekf: { patience: 3 }

system:
  spring:
    source: { samples: 20000 }
    targets: [c-10, k+10]
    sizes: [10, 100]
    replicates: 2
    test: 2000
  tclab:
    source: { samples: 120960 } # two weeks
    sizes: [0.5, 4]
    replicates: 2
    test: 2160
  cstr:
    source: { samples: 20000 }
    replicates: 2
    test: 1000
