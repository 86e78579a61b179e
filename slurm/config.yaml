# snakemake --profile slurm
#
# Give your account, partition and QOS as SBATCH_ACCOUNT, SBATCH_PARTITION and SBATCH_QOS in the
# environment, or as lines such as --account=NAME after `sbatch` below. Each submission gets ten
# minutes beyond its jobs' runtimes, for a cold file system and for compiling on a new kind of CPU.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  mkdir -p {OUT.root}/logs/slurm &&
  sbatch
  --parsable
  --no-requeue
  --job-name={name}
  --cpus-per-task={threads}
  --mem={resources.mem_mb}
  --time=$(({resources.runtime} + 10))
  --output={OUT.root}/logs/slurm/%j.log
cluster-generic-status-cmd: python -m sekf_transfer.steps.slurm_status
cluster-generic-cancel-cmd: scancel

jobs: 100 # in the queue at once
retries: 2
keep-going: true
latency-wait: 60 # seconds for a file to show on a shared file system
max-status-checks-per-second: 5

# The jobs of a batch run one after another on one CPU, so Snakemake adds up their runtimes.
cores: 1
local-cores: 1
groups:
  replicate_data: data
  score: scores
  fit_case: fits
  score_case: case-scores
  figure: analysis
  model_figure: analysis
  report_page: analysis
  similarity: analysis
  statistics: analysis
group-components:
  # A trial goes by the minutes that it asks for. One that asks for more is submitted alone.
  trials-1: 45
  trials-2: 24
  trials-4: 12
  trials-8: 6
  trials-16: 3
  data: 45
  scores: 5
  fits: 14
  case-scores: 6
  analysis: 30
