"""Read what a dataset's graph says within two hops of its items."""

import sys

import numpy as np

from shillbench.pipeline.job import running
from shillbench.graph.neighbourhood import skipped_lines
from shillbench.graph.read import read_graph
from shillbench.graph.settings import GraphSource

with running(globals()) as job:
    source, items = GraphSource(**job.settings["source"]), np.load(job.input.ratings)["items"]
    graph = read_graph(source, items, **job.settings["store"])
    graph.save(job.output.graph)
    sys.stderr.writelines(f"{line}\n" for line in skipped_lines(graph.notes))
