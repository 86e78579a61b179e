study: tiny

source_search: { configurations: 1, max_epochs: 60 }
runs:
  source_search: { configurations: 1, max_epochs: 8 }
search:
  all: { configurations: 4, max_epochs: 3, batches_per_epoch: 10 }

system:
  spring:
    source: { samples: 3000 }
    targets: [u+1]
    sizes: [50]
    replicates: 1
    test: 200
  tclab:
    source: { samples: 3000 }
    target:
      emulated:
        emulator: { samples: 1000 }
        starts: [0, 200]
        test_start: 600
    sizes: [0.5]
    replicates: 1
    pool: 200
    test: 400
    search:
      adam:
        retrain: # so that one trial fails
          space: { learning_rate: 1.0e+30 }
