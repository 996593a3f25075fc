"""A measure over the shortest paths between two items."""

from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Floats, Rows
from shillbench.graph.edges import Edges
from shillbench.graph.relatedness.base import Measure

if TYPE_CHECKING:
    from shillbench.graph.features import Features


class PathMeasure(Measure):
    """The mean of alpha^length x weight over the shortest paths of up to 2 x hop edges.

    Paths ignore direction and repeat no node. Of equally long ones the cheapest come first, so
    those that still tie have the same value. A missing path counts as 0: a mean over the found
    ones alone would fall with each further path.
    """

    alpha: float = Field(
        0.25, gt=0, le=1, description="What each edge multiplies a path's value by."
    )
    paths: int = Field(10, ge=1, le=100, description="How many of the shortest paths count.")

    @abstractmethod
    def edge_costs(self, edges: Edges) -> Floats:
        """A whole number for each triple. A path's cost is the sum over its edges."""

    @abstractmethod
    def path_weights(self, costs: Floats) -> Floats:
        """The weights of paths with these costs."""

    def relate(self, features: "Features", target: int) -> Floats:
        # Planning a sweep does not need numba.
        from shillbench.graph.relatedness.shared.search import shortest_paths

        edges = features.edges
        nodes, source = edges.node_of_item, edges.node_of_item[target]
        lengths, costs = shortest_paths(
            _with_costs(self.edge_costs, edges), source, nodes, 2 * features.hop, self.paths
        )
        values = np.where(lengths > 0, self.alpha**lengths * self.path_weights(costs), 0)
        related: Floats = values.mean(axis=1)
        # The target, and any item that is the same entity, has the one path of length 0.
        related[nodes == source] = edges.degree[source] > 0
        return related


@lru_cache(maxsize=1)
def _with_costs(edge_costs: Callable[[Edges], Floats], edges: Edges) -> Rows:
    """A bound method is hashed by its instance's identity, so a measure needs no hash."""
    return edges.undirected(edge_costs(edges))
