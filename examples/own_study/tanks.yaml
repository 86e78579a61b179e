# snakemake --cores 2 all --configfile examples/own_study/tanks.yaml
study: tanks
systems: [tanks]

system:
  tanks:
    label: Two tanks
    states: [{ name: upper, unit: cm }, { name: lower, unit: cm }]
    inputs: [{ name: pump, unit: V }]
    period: 5 # s
    horizon: 30
    parameters: { pump_gain: 0.05, upper_outlet: 0.06, lower_outlet: 0.07 }
    ode:
      rhs: examples.own_study.tanks:levels
      initial: { upper: [5, 15], lower: [5, 15] }
      steps: { pump: [1, 7] }
      hold: [30, 300] # s
      noise: { upper: 0.05, lower: 0.05 }
    source: { samples: 30000 }
    targets: [clogged]
    target:
      clogged: { parameters: { upper_outlet: 0.052 } }
    sizes: [10, 60]
    size_unit: min
    replicates: 3
    pool: 720
    test: 2000

extensions:
  further: []
  ranges:
    tanks: { pump_gain: [0.04, 0.06], upper_outlet: [0.05, 0.07], lower_outlet: [0.06, 0.08] }
