# Snakemake applies this on top of any --profile, so it must not set cores.
logger: shillbench
scheduler: greedy
rerun-incomplete: true
# The receipts in results/.cache decide what is out of date. Other triggers would only add reruns.
rerun-triggers: [mtime]
# The workflow takes a lock of its own, which the system releases however the run ends.
nolock: true
# Jobs in a conda environment find a clone's library through PYTHONPATH.
conda-not-block-search-path-envvars: true
