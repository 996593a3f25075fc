"""Chiron's block update: a Newton step on each row of Q with P fixed, or of P with Q fixed.

Q and P hold each user's and each item's distribution over the K rating levels.
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Rows
from shillbench.core.kernels import kernel

HALVINGS = 20
"""How often a step is halved before it is given up."""


class Side(NamedTuple):
    """The ratings and the neighbour graph of the users, or of the items."""

    rated: Rows
    """Each row's ratings, as level indices."""
    counts: Floats
    """How many it has at each level."""
    graph: Rows
    """Symmetric. The edge weights are already multiplied by the penalty's weight."""

    @classmethod
    def of(cls, rated: Rows, levels: int, graph: Rows) -> "Side":
        cells = rated.row() * np.int64(levels) + rated.value.astype(np.int64)
        counts = np.bincount(cells, minlength=(len(rated.start) - 1) * levels)
        return cls(rated, counts.reshape(-1, levels).astype(np.float64), graph)


def newton_step(side: Side, own: Floats, others: Floats) -> Floats:
    """`own` (Q or P) after one step on each row, with `others` (P or Q) fixed."""
    own = own.copy()
    _step_rows(side, _normaliser_gradient(side.rated, own, others), own)
    return own


@kernel
def _normaliser_gradient(rated: Rows, own: Floats, others: Floats) -> Floats:
    """For each row x, sum y / (x . y) over the rows y it is rated with. O(ratings x levels)."""
    total = np.zeros(own.shape)
    for row in range(len(own)):
        for entry in range(np.uint64(rated.start[row]), np.uint64(rated.start[row + 1])):
            other, dot = np.uint32(rated.column[entry]), 0.0
            for k in range(own.shape[1]):
                dot += own[row, k] * others[other, k]
            share = 1 / dot
            for k in range(own.shape[1]):
                total[row, k] += others[other, k] * share
    return total


@kernel
def _step_rows(side: Side, gradient: Floats, own: Floats) -> None:
    """A damped Newton step for each row x in turn. O((rows + edges) x levels).

    With n ratings, `gradient` b, level counts c, degree d and the neighbours' weighted sum m, the
    objective is at least, by Jensen's inequality, a constant plus

        sum (c + 1/K) log x - n log(b . x) - d x . x + 2 m . x,

    and the two are equal at the present x. So whatever raises this bound raises the objective.
    """
    levels, graph = own.shape[1], side.graph
    near, expected, weight = np.empty(levels), np.empty(levels), np.empty(levels)
    slope, curve, move = np.empty(levels), np.empty(levels), np.empty(levels)
    for row in range(len(own)):
        n, degree = side.rated.start[row + 1] - side.rated.start[row], 0.0
        for k in range(levels):
            near[k] = 0.0
        for edge in range(np.uint64(graph.start[row]), np.uint64(graph.start[row + 1])):
            degree += graph.value[edge]
            for k in range(levels):
                near[k] += graph.value[edge] * own[np.uint32(graph.column[edge]), k]
        # In relative changes of x the curvature is diag(curve) - n e e', with e = b x / n.
        ee = ex = xx = es = xs = 0.0
        for k in range(levels):
            x = own[row, k]
            weight[k], e = side.counts[row, k] + 1 / levels, gradient[row, k] * x / max(n, 1)
            expected[k], slope[k] = e, weight[k] - n * e + 2 * x * (near[k] - degree * x)
            curve[k] = max(weight[k], n * e + x) + 2 * degree * x * x
            ee, ex, xx = ee + e * e / curve[k], ex + e * x / curve[k], xx + x * x / curve[k]
            es, xs = es + e * slope[k] / curve[k], xs + x * slope[k] / curve[k]
        # Sherman-Morrison, with a multiplier that keeps the sum at 1.
        rank_one = n / (1 - n * ee)
        multiplier = (xs + rank_one * ex * es) / (xx + rank_one * ex * ex)
        along = rank_one * (es - multiplier * ex)
        for k in range(levels):
            move[k] = (slope[k] - multiplier * own[row, k] + along * expected[k]) / curve[k]
        for _ in range(HALVINGS):
            gain, dot = 0.0, 0.0
            for k in range(levels):
                change = own[row, k] * move[k]
                gain += weight[k] * np.log1p(move[k])
                gain += change * (2 * near[k] - degree * (2 * own[row, k] + change))
                dot += expected[k] * move[k]
            if gain >= n * np.log1p(dot):  # Not so for NaN, where a probability is negative.
                for k in range(levels):
                    own[row, k] *= 1 + move[k]
                break
            for k in range(levels):
                move[k] /= 2
