"""Read and merge one dataset's ratings files."""

from shillbench.pipeline.job import running
from shillbench.data.io.read import read_ratings
from shillbench.data.settings import RatingsSource

with running(globals()) as job:
    read_ratings(RatingsSource.model_validate(job.settings["source"])).save(job.output.ratings)
