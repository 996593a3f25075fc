"""Count how much of a dataset its graph reaches."""

from shillbench.pipeline.job import running
from shillbench.core.storage import write_json
from shillbench.data.dataset import Dataset
from shillbench.graph.coverage import coverage
from shillbench.graph.neighbourhood import Neighbourhood
from shillbench.graph.settings import FeatureRules

with running(globals()) as job:
    graph, items = Neighbourhood.load(job.input.graph), Dataset.load(job.input.dataset).train.items
    write_json(job.output.coverage, coverage(graph, items, FeatureRules(**job.settings)))
