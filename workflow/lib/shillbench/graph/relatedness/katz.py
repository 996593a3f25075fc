"""Katz relatedness: (1 / k) x the sum, over the k shortest paths, of alpha^length."""

import numpy as np

from shillbench.core.arrays import Floats
from shillbench.graph.edges import Edges
from shillbench.graph.relatedness.shared.paths import PathMeasure


class Katz(PathMeasure):
    """The mean of alpha^length over the shortest paths between the items."""

    def edge_costs(self, edges: Edges) -> Floats:
        return np.ones(len(edges.triples))

    def path_weights(self, costs: Floats) -> Floats:
        return np.ones_like(costs)
