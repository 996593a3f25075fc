"""Generate or fetch the files of a built-in dataset."""

import sys

from shillbench.pipeline.job import running
from shillbench.core.storage import write_json
from shillbench.data.settings import Origin
from shillbench.data.source import make_files
from shillbench.pipeline.digests import digest

with running(globals()) as job:
    origin = Origin.model_validate(job.settings["origin"])
    print(f"Dataset {job.wildcards.dataset}: {origin.terms}", file=sys.stderr)
    folder = job.folder(job.settings["folder"])
    make_files(origin, job.settings["downloads"], folder)
    write_json(job.output.checksums, digest(folder, job.spec["cache"], remember=False))
