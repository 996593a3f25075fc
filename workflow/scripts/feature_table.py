"""Count one dataset's features of each swept type."""

from shillbench.pipeline.job import running
from shillbench.analysis.features import feature_table
from shillbench.core.tsv import write_table

with running(globals()) as job:
    write_table(feature_table(job.settings["sets"]), job.output.tsv, job.output.parquet)
