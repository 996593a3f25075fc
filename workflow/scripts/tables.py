"""Gather the cells into the final tables, with their statistics and their provenance."""

from shillbench.pipeline.job import running
from shillbench.analysis.outline import Outline
from shillbench.analysis.tables import tabulate
from shillbench.core.storage import write_json
from shillbench.core.tsv import write_table
from shillbench.pipeline.provenance import provenance
from shillbench.report.audit import audit
from shillbench.report.findings.compose import compose

with running(globals()) as job:
    outline, paths = Outline(**job.settings["outline"]), vars(job.output)
    tables = tabulate(outline)
    for name, table in tables.items():
        write_table(table, paths[f"{name}_tsv"], paths[f"{name}_parquet"])
    write_json(job.output.findings, compose(outline, tables))
    write_json(job.output.audit, audit(outline, tables))
    origin = job.settings["provenance"]
    inputs = [*origin["files"], *origin["built_in"]]
    write_json(job.output.provenance, provenance(origin["config"], inputs, origin["cache"]))
