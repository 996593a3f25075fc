"""Extract a dataset's features of one type, at one or two hops."""

from shillbench.pipeline.job import running
from shillbench.data.dataset import Dataset
from shillbench.graph.extract import extract
from shillbench.graph.neighbourhood import Neighbourhood
from shillbench.graph.settings import FeatureRules

with running(globals()) as job:
    graph, items = Neighbourhood.load(job.input.graph), Dataset.load(job.input.dataset).train.items
    kind, hop = job.wildcards.feature_type, int(job.wildcards.hop)
    extract(graph, items, FeatureRules(**job.settings), kind, hop).save(job.output.features)
