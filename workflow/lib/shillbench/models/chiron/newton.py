"""Chiron's block update: a Newton step on each row of Q with P fixed, or of P with Q fixed.

Q and P hold each user's and each item's distribution over the K rating levels.
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Rows
from shillbench.core.kernels import vector_kernel
from shillbench.models.shared.simd import Length, load, log1p, store, total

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

    @property
    def length(self) -> Length:
        """Of a row as a SIMD vector: the number of levels."""
        return (0,) * int(self.counts.shape[1])


def newton_step(side: Side, own: Floats, others: Floats) -> Floats:
    """`own` (Q or P) after one step on each row, with `others` (P or Q) fixed."""
    own = own.copy()
    _step_rows(side.length, side, own, others)
    return own


@vector_kernel
def _step_rows(length: Length, side: Side, own: Floats, others: Floats) -> None:
    """A damped Newton step for each row x in turn. O((ratings + edges) x levels).

    Let b be the sum of y / (x . y) over the n rows y that x is rated with. With level counts c,
    degree d and the neighbours' weighted sum m, the objective is at least, by Jensen's inequality,
    a constant plus

        sum (c + 1/K) log x - n log(b . x) - d x . x + 2 m . x,

    and the two are equal at the present x. So whatever raises this bound raises the objective.
    """
    rated, counts, graph = side
    for row in range(len(own)):
        x, n = load(length, own, row), rated.start[row + 1] - rated.start[row]
        gradient, near, degree = 0 * x, 0 * x, 0.0
        for entry in range(np.uint64(rated.start[row]), np.uint64(rated.start[row + 1])):
            y = load(length, others, rated.column[entry])
            gradient += y * (1 / total(x * y))
        for edge in range(np.uint64(graph.start[row]), np.uint64(graph.start[row + 1])):
            degree += graph.value[edge]
            near += graph.value[edge] * load(length, own, graph.column[edge])
        # In relative changes of x the curvature is diag(curve) - n e e', with e = b x / n.
        weight, e = load(length, counts, row) + 1 / len(length), gradient * x / max(n, 1)
        slope = weight - n * e + 2 * x * (near - degree * x)
        inverse = 1 / (max(weight, n * e + x) + 2 * degree * x * x)
        ee, ex, xx = total(e * e * inverse), total(e * x * inverse), total(x * x * inverse)
        es, xs = total(e * slope * inverse), total(x * slope * inverse)
        # Sherman-Morrison, with a multiplier that keeps the sum at 1.
        rank_one = n / (1 - n * ee)
        multiplier = (xs + rank_one * ex * es) / (xx + rank_one * ex * ex)
        move = (slope - multiplier * x + rank_one * (es - multiplier * ex) * e) * inverse
        for _ in range(HALVINGS):
            change = x * move
            gain = total(weight * log1p(move) + change * (2 * near - degree * (2 * x + change)))
            if gain >= n * np.log1p(total(e * move)):  # False for a negative probability: NaN.
                store(x + change, own, row)
                break
            move /= 2
