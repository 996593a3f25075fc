"""The k shortest simple paths from one node to many, exactly, by branch and bound.

Through hubs there are millions of paths of four edges between two items. So one pass over the
edges for each length gives a lower bound on the cost of reaching the source by each edge. A
depth-first search from each end then tries edges by ascending bound, and stops at the first that
cannot beat its k-th path. An arc is an edge in one direction.
"""

import numpy as np

from shillbench.core.arrays import Flags, Floats, Index, Int, Rows
from shillbench.core.kernels import kernel


@kernel
def shortest_paths(
    arcs: Rows, source: Int, ends: Index, longest: int, k: int
) -> tuple[Index, Floats]:
    """The lengths and costs (ends x k) of each end's first paths, by length and then by cost.

    Where there are fewer than k, the rest have length 0 and infinite cost.
    """
    lengths, costs = np.zeros((len(ends), k), np.int32), np.full((len(ends), k), np.inf)
    bounds = _bounds(arcs, source, longest)
    order = np.empty(bounds.shape, np.int32)
    is_sorted = np.zeros((longest, len(arcs.start)), np.bool_)
    for row, end in enumerate(ends):
        found = 0
        for length in range(1, longest + 1):
            if found < k and end != source:
                _search(arcs, bounds, order, is_sorted, end, length, costs[row, found:])
            while found < k and costs[row, found] < np.inf:
                lengths[row, found] = length
                found += 1
    return lengths, costs


@kernel
def _bounds(arcs: Rows, source: Int, longest: int) -> Floats:
    """bounds[n, arc]: the least cost of a walk over the arc and n more that ends at the source.

    The walk never turns back, and meets the source only at its end. Up to three edges it is a path.
    """
    start, other, cost = arcs
    nodes = len(start) - 1
    bounds = np.empty((longest, len(other)))
    # Each node's cheapest way on, the neighbour that it takes, and the cheapest by any other.
    best, via, second = np.full(nodes, np.inf), np.full(nodes, -1), np.full(nodes, np.inf)
    best[source] = 0
    for more in range(longest):
        for node in range(nodes):
            for arc in range(start[node], start[node + 1]):
                to = other[arc]
                bounds[more, arc] = cost[arc] + (second[to] if via[to] == node else best[to])
        best[:], via[:], second[:] = np.inf, -1, np.inf
        for node in range(nodes):
            for arc in range(start[node], start[node + 1] if node != source else 0):
                bound, is_other = bounds[more, arc], other[arc] != via[node]
                if is_other:
                    second[node] = min(second[node], max(bound, best[node]))
                if bound < best[node]:
                    best[node], via[node] = bound, other[arc]
    return bounds


@kernel
def _search(
    arcs: Rows, bounds: Floats, order: Index, is_sorted: Flags, end: Int, length: int, best: Floats
) -> None:
    """Fill `best` with the costs of the cheapest paths of this length, ascending."""
    start, other, cost = arcs
    path, spent, place = np.empty(length, np.int64), np.zeros(length), np.empty(length, np.int64)
    depth, path[0], place[0] = 0, end, start[end]
    while depth >= 0:
        node, more = path[depth], length - 1 - depth
        first, last = start[node], start[node + 1]
        if not is_sorted[more, node]:
            _sort(bounds[more], first, last, order[more])
            is_sorted[more, node] = True
        arc = order[more, place[depth]] if place[depth] < last else -1
        place[depth] += 1
        if arc < 0 or spent[depth] + bounds[more, arc] >= best[-1]:
            depth -= 1
        elif more == 0:
            _insert(best, spent[depth] + cost[arc])
        elif other[arc] not in path[: depth + 1]:
            depth += 1
            path[depth], place[depth] = other[arc], start[other[arc]]
            spent[depth] = spent[depth - 1] + cost[arc]


@kernel
def _sort(bounds: Floats, first: Int, last: Int, order: Index) -> None:
    """Put a node's arcs that lead to the source in `order` by ascending bound, and then -1."""
    useful = first + np.flatnonzero(bounds[first:last] < np.inf)
    order[first:last] = -1
    order[first : first + len(useful)] = useful[np.argsort(bounds[useful], kind="mergesort")]


@kernel
def _insert(ascending: Floats, value: float) -> None:
    """Insert a value, and drop the highest."""
    at = len(ascending) - 1
    while at > 0 and ascending[at - 1] > value:
        ascending[at] = ascending[at - 1]
        at -= 1
    ascending[at] = value
