# snakemake --profile profiles/slurm, or shillbench run --profile slurm.
# See docs/guides/clusters.md.
# Memory, run time, CPUs and GPUs are not here: the workflow works them out for each job, from its
# data and its model.
executor: slurm
jobs: 100
# With this, a batch asks for one CPU and the sum of its jobs' times. A job whose model declares more
# threads goes alone, and asks for them as `cpus_per_task`.
cores: 1
local-cores: 1
# Each retry doubles the job's memory and time, up to 24 hours a submission.
retries: 2
keep-going: true
latency-wait: 60
slurm-init-seconds-before-status-checks: 10

# Most jobs take seconds, so they are submitted in batches of this many. The rules leave long jobs
# out of them. No rule shares a batch with one that it waits for, which keeps a failure from undoing
# finished work of another stage.
group-components:
  feature_sets: 8
  forges: 20
  detections: 10
  cells: 10
