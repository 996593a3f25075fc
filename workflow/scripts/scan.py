"""Count the rings in one dataset, as `shillbench scan` finds them. No user is named."""

from shillbench.pipeline.job import running
from shillbench.core.storage import write_json
from shillbench.data.io.read import Reading
from shillbench.evaluation.suspect_rows import ring_counts

with running(globals()) as job:
    write_json(job.output.rings, ring_counts(Reading.load(job.input.ratings).ratings))
