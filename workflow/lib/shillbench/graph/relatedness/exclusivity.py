"""Exclusivity: (1 / k) x the sum, over the k shortest paths, of alpha^length x weight.

An edge x -r-> y has the exclusivity 1 / (edges of r that leave x + edges of r that enter y - 1).
A path's weight is 1 / the sum over its edges of 1 / exclusivity.
"""

import numpy as np

from shillbench.core.arrays import Counts, Floats, Index
from shillbench.graph.edges import Edges
from shillbench.graph.relatedness.shared.paths import PathMeasure


class Exclusivity(PathMeasure):
    """Like katz, but a path counts for less the more edges there are like its own."""

    def edge_costs(self, edges: Edges) -> Floats:
        head, predicate, tail = edges.triples.T
        return (_alike(head, predicate) + _alike(tail, predicate) - 1).astype(np.float64)

    def path_weights(self, costs: Floats) -> Floats:
        return 1 / costs


def _alike(node: Index, predicate: Index) -> Counts:
    """For each edge, how many have the same node and predicate."""
    pairs = node.astype(np.int64) << 32 | predicate
    _, pair, count = np.unique(pairs, return_inverse=True, return_counts=True)
    return count[pair]
