import numpy as np

from shillbench.graph.relatedness.base import Measure


class Jaccard(Measure):
    """The share of two items' features that both have."""

    needs_edges = False

    def relate(self, features, target):
        rows, count = features.rows, features.count
        own = rows.column[rows.start[target] : rows.start[target + 1]]
        shared = np.bincount(rows.row(), rows.value * np.isin(rows.column, own), len(count))
        either = count + count[target] - shared
        return shared / np.maximum(either, 1)
