"""Put on PYTHONPATH by jobs.py: each job appends its cost to a file when it ends."""

import atexit
import json
import os
import resource
import runpy
import sys

run_path = runpy.run_path


def run_forked(*arguments):
    """A job that the fork server runs calls no exit handlers."""
    if os.getenv("SHILLBENCH_AS_ON_A_CLUSTER"):
        sys.exit(sys.modules["shillbench.pipeline.fork_client"].NEEDS_NEW_PROCESS)
    record_job(run_path(*arguments)["snakemake"])


runpy.run_path = run_forked


@atexit.register
def record():
    job = getattr(sys.modules["__main__"], "snakemake", None)
    if hasattr(job, "wildcards"):
        record_job(job)
    elif sys.argv[1:2] in (["run"], ["scan"]):
        append({"rule": sys.argv[1]})


def record_job(job):
    asked = {name: job.resources.get(name) for name in ("mem_mb", "runtime")}
    append({"rule": job.rule, **job.wildcards, **asked})


def append(job):
    used = resource.getrusage(resource.RUSAGE_SELF)
    # ru_maxrss would count the memory of the process that this one was forked from.
    with open("/proc/self/status") as status:
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    cost = {"seconds": used.ru_utime + used.ru_stime, "peak_mb": peak / 1024}
    with open(os.environ["SHILLBENCH_COSTS"], "a") as file:
        file.write(json.dumps(job | cost) + "\n")
