"""Generate or fetch the files of a built-in dataset."""

import sys

from shillbench.data.settings import Origin
from shillbench.data.source import make_files
from shillbench.pipeline.job import running

with running(globals()) as job:
    origin = Origin.model_validate(job.settings["origin"])
    print(f"Dataset {job.wildcards.dataset}: {origin.terms}", file=sys.stderr)
    make_files(origin, job.settings["downloads"], job.output.folder)
