# The paper's full design: 2,400 spring trials and 150 TCLab trials.
# docs/configuration.md describes every key. Other files in this folder are overlays on this one.

study: full # results go to results/full
seed: 2026

systems: [spring, tclab]
inits: [finetune, retrain]
optimizers: [adam, lbfgs, sekf]
validation_fraction: 0.1

# Table 7
source_search:
  configurations: 100
  reduction: 4
  max_epochs: 1000
  batches_per_epoch: 200
  patience: 150
  space:
    learning_rate: { low: 1.0e-6, high: 1.0e-1, log: true }
    batch_size: [16, 32, 64, 128]
    lr_patience: [10, 20, 50, 100]
    lr_factor: { low: 0.1, high: 0.9 }
  first: { learning_rate: 1.0e-2, batch_size: 128, lr_patience: 20, lr_factor: 0.5 }

# Table 9. `first` fixes the first configuration, so that every search has one that is safe.
search:
  all:
    configurations: 16
    reduction: 4
    max_epochs: 100
    batches_per_epoch: 50
  adam:
    patience: 30
    space:
      learning_rate: { low: 1.0e-6, high: 1.0e-1, log: true }
      batch_size: { low: 1, high: 8000, log: true } # capped at the training set
      lr_patience: 10
      lr_factor: { low: 0.1, high: 0.9 }
    finetune:
      space: { subset: { low: 0.05, high: 1.0 } }
      first: { learning_rate: 1.0e-3, batch_size: 64, subset: 1.0 }
    retrain:
      first: { learning_rate: 1.0e-2, batch_size: 64 }
  lbfgs:
    patience: 20
    space:
      learning_rate: { low: 1.0e-6, high: 1.0, log: true }
      batch_size: { low: 1, high: 8000, log: true }
      lr_patience: 10
      lr_factor: { low: 0.1, high: 0.9 }
    first: { learning_rate: 1.0, batch_size: 256 }
  sekf:
    patience: 8
    space:
      batch_size: [1, 2, 4, 8]
      p0: [0.01, 1.0, 10.0, 100.0]
      q: [1.0e-6, 1.0e-4, 1.0e-2, 1.0e-1]
      r: { low: 1.0e-2, high: 10.0, log: true } # standardised; noise_variance replaces it
    first: { batch_size: 2, p0: 0.01, q: 1.0e-6, r: 0.1 }
    finetune:
      space: { subset: [0.05, 0.1, 0.25] }
    retrain:
      space: { subset: [0.1, 0.25, 0.5] }

# Over the above, for every system but the spring: there an example is a whole window of a run.
runs:
  source_search:
    configurations: 32
    max_epochs: 400
    batches_per_epoch: 50
    patience: 60
    first: { batch_size: 32, lr_patience: 10 }
  search:
    adam:
      space: { batch_size: { low: 1, high: 20, log: true } }
      first: { batch_size: 8 }
    lbfgs:
      space: { batch_size: { low: 1, high: 20, log: true } }
      first: { batch_size: 20 }
    sekf:
      space: # the paper's values, and smaller ones, since its larger ones diverge on an ODE
        p0: [1.0e-6, 1.0e-4, 0.01, 1.0, 10.0, 100.0]
        q: [1.0e-10, 1.0e-8, 1.0e-6, 1.0e-4, 1.0e-2, 1.0e-1]
      first: { batch_size: 1, p0: 0.01, q: 1.0e-6 }

system:
  spring:
    label: Damped spring
    simulator: sekf_transfer.systems.spring:SPRING
    horizon: 20
    noise_variance: 0.01 # m², the filter's R
    source: { samples: 100000 }
    targets: [m+10, m-10, c+10, c-10, k+10, k-10, u+1, u-1]
    target:
      m+10: { parameters: { m: 1.1 } }
      m-10: { parameters: { m: 0.9 } }
      c+10: { parameters: { c: 0.55 } }
      c-10: { parameters: { c: 0.45 } }
      k+10: { parameters: { k: 1.1 } }
      k-10: { parameters: { k: 0.9 } }
      u+1: { parameters: { u: 1.0 } }
      u-1: { parameters: { u: -1.0 } }
      cubic: { parameters: { k3: 0.01 } } # not in the paper
    sizes: [10, 50, 100, 500, 1000]
    size_unit: examples
    replicates: 10
    pool: 1000
    test: 9000
    search:
      sekf:
        retrain: # few of Table 9's combinations get far from a random start, so try one that does
          first: { batch_size: 8, p0: 1.0, subset: 0.25 }

  tclab:
    label: TCLab
    simulator: sekf_transfer.systems.tclab:TCLAB
    horizon: 60
    source: { samples: 3153600 } # a year at 10 s
    targets: [emulated]
    target:
      emulated: # a week: five days as replicates, and two to test on
        emulator: { function: "sekf_transfer.systems.tclab:emulate", samples: 60480 }
        starts: [0, 8640, 17280, 25920, 34560]
        test_start: 43200
    sizes: [0.5, 1, 4, 12, 24]
    size_unit: h
    replicates: 5
    pool: 8640
    test: 17280

  cstr: # the reactor that the paper's abstract names; not part of its 2,550 trials
    label: Stirred-tank reactor
    simulator: sekf_transfer.systems.cstr:CSTR
    horizon: 60
    source: { samples: 100000 }
    targets: [V12]
    target:
      V12: { parameters: { V: 12.0 } }
    sizes: [200, 1000]
    size_unit: samples
    replicates: 5
    pool: 1000
    test: 5000

# The target `extensions`, apart from the paper's trials. docs/extensions.md describes it.
extensions:
  further: [cubic, cstr] # cases besides the study's systems
  case:
    spring: { smallest_sizes: 3, first_replicates: 2 }
    tclab: { smallest_sizes: 3 }
    cubic:
      label: Cubic spring
      system: spring
      targets: [cubic]
      inits: [finetune]
      smallest_sizes: 3
      first_replicates: 5
    cstr: { first_replicates: 3 }
  ranges: # how units may differ: what the informed prior varies and the refit fits
    spring: { m: [0.8, 1.2], c: [0.4, 0.6], k: [0.8, 1.2], u: [-1.0, 1.0] }
    tclab:
      m: [0.003, 0.006]
      U: [4.0, 15.0]
      As: [0.5e-4, 8.0e-4]
      emissivity: [0.4, 1.2]
      alpha1: [0.006, 0.014]
      alpha2: [0.0045, 0.0105]
      ambient: [292.15, 300.15]
    cstr: { V: [10.0, 20.0], k1: [0.14, 0.26], k2: [0.35, 0.65], k3: [0.07, 0.13] }
  last_layer: [adam] # or [adam, lbfgs]
