"""Maximise Chiron's objective by monotone block-coordinate ascent.

Q and P hold each user's and each item's distribution over the rating levels. A round updates every
row of Q, then every row of P, then rebalances the two. Last comes Anderson acceleration, which is
kept only if the objective is no lower than after the previous round.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Rows
from shillbench.core.errors import InputError
from shillbench.core.kernels import vector_kernel
from shillbench.models.chiron.newton import HALVINGS, Side, newton_step
from shillbench.models.shared.simd import Length, load, store, total

MAX_ROUNDS = 5000
MEMORY = 5
"""How many rounds Anderson acceleration uses."""


class State(NamedTuple):
    """Q, P and the objective's value there."""

    q: Floats
    p: Floats
    objective: float

    @classmethod
    def at(cls, users: Side, items: Side, q: Floats, p: Floats) -> "State":
        objective = -_log_normalisers(users.length, users.rated, q, p)
        for side, x in (users, q), (items, p):
            objective += np.vdot(side.counts + 1 / x.shape[1], np.log(x))
            objective -= _penalty(side.length, side.graph, x)[0]
        return cls(q, p, float(objective))


def rounds(users: Side, items: Side, q: Floats, p: Floats, tolerance: float) -> Iterator[State]:
    """The state after each round, up to the first that changes no entry by `tolerance`."""
    state = State(q, p, -np.inf)
    history = _History(q.size + p.size)
    for number in range(MAX_ROUNDS):
        q = newton_step(users, state.q, state.p)
        p = newton_step(items, state.p, q)
        if number & (number - 1) == 0:  # Costly, and soon stable: rounds 0, 1, 2, 4, 8, ...
            curvature = _curvature(users, q) + _curvature(items, p)
        q, p = _balanced(users, items, q, p, curvature)
        before, after = np.concatenate([state.q, state.p]), np.concatenate([q, p])
        roots = np.sqrt(after).ravel()  # Extrapolated square roots give positive squares.
        roots = history.extrapolated(roots, roots - np.sqrt(before).ravel())
        extrapolated = normalised(roots.reshape(before.shape) ** 2)
        accelerated = State.at(users, items, extrapolated[: len(q)], extrapolated[len(q) :])
        state = (
            accelerated
            if accelerated.objective >= state.objective
            else State.at(users, items, q, p)
        )
        yield state
        if all(np.abs(end - before).max() < tolerance for end in (after, extrapolated)):
            return
    raise InputError(
        f"Chiron did not converge in {MAX_ROUNDS} rounds. "
        f"Raise its `tolerance` from {tolerance:g}, or lower its `smoothing`."
    )


def normalised(rows: Floats) -> Floats:
    """Each row divided by its sum."""
    return rows / (rows @ np.ones((rows.shape[1], 1)))


class _History:
    """The last `MEMORY` rounds' results and changes, with the changes' inner products."""

    def __init__(self, size: int) -> None:
        self.results, self.changes = np.empty((2, MEMORY, size))
        self.gram, self.count = np.empty((MEMORY, MEMORY)), 0

    def extrapolated(self, result: Floats, change: Floats) -> Floats:
        """Add a round; return the combination of rounds whose change has least norm (Anderson)."""
        oldest, held = self.count % MEMORY, min(self.count + 1, MEMORY)
        self.results[oldest], self.changes[oldest], self.count = result, change, self.count + 1
        gram = self.gram[:held, :held]
        gram[oldest] = gram[:, oldest] = self.changes[:held] @ change
        ridge = 1e-10 * np.trace(gram) + 1e-100
        weights = np.linalg.solve(gram + ridge * np.eye(held), np.ones(held))
        return np.asarray(weights / weights.sum() @ self.results[:held])


def _balanced(
    users: Side, items: Side, q: Floats, p: Floats, curvature: Floats
) -> tuple[Floats, Floats]:
    """A damped Gauss-Newton step in the tilt t: Q's levels times exp(t), P's times exp(-t).

    A tilt changes no rating's probability, so only the prior and the penalties determine it, and
    alternating updates alone would need dozens of rounds to converge along it.
    """
    length = users.length
    penalty_q, slope_q = _penalty(length, users.graph, q)
    penalty_p, slope_p = _penalty(length, items.graph, p)
    # A tilt of all levels alike does nothing. Adding 1 to the curvature rules it out.
    step = np.asarray(np.linalg.solve(curvature + 1, slope_q - slope_p), np.float64)
    step /= max(1.0, np.abs(step).max())
    for _ in range(HALVINGS):
        (new_q, gain_q), (new_p, gain_p) = _tilted(length, q, step), _tilted(length, p, -step)
        penalty = _penalty(length, users.graph, new_q)[0] + _penalty(length, items.graph, new_p)[0]
        if gain_q + gain_p >= penalty - (penalty_q + penalty_p):
            return new_q, new_p
        step /= 2
    return q, p


@vector_kernel
def _tilted(length: Length, rows: Floats, tilt: Floats) -> tuple[Floats, float]:
    """Each row x as x exp(t) / (x . exp(t)), and what the log prior gains. O(rows x levels)."""
    tilted, factors, gain = np.empty(rows.shape), np.empty(len(length)), 0.0
    for k in range(len(length)):  # Array functions would import much of numba in every job.
        factors[k], gain = np.exp(tilt[k]), gain + len(rows) * tilt[k] / len(length)
    for row in range(len(rows)):
        x = load(length, rows, row) * load(length, factors, 0)
        store(x / total(x), tilted, row)
        gain -= np.log(total(x))
    return tilted, gain


@vector_kernel
def _penalty(length: Length, graph: Rows, rows: Floats) -> tuple[float, Floats]:
    """The graph penalty of Q (or P), and the gradient in the tilt of the log prior minus it.

    With r = x sum w (x - y) over a row x's neighbours y, they are the sums over the rows of sum(r)
    and of 1/K - x - 2 (r - sum(r) x). O(edges x levels).
    """
    penalty, slope = 0.0, np.zeros(len(length))
    for row in range(len(rows)):
        x = load(length, rows, row)
        r = 0 * x
        for edge in range(np.uint64(graph.start[row]), np.uint64(graph.start[row + 1])):
            r += graph.value[edge] * (x - load(length, rows, graph.column[edge]))
        r *= x
        penalty += total(r)
        store(load(length, slope, 0) + (1 / len(length) - x - 2 * (r - total(r) * x)), slope, 0)
    return penalty, slope


def _curvature(side: Side, rows: Floats) -> Floats:
    """The Gauss-Newton Hessian in the tilt of the penalty minus the log prior: levels x levels.

    A row x has the Jacobian J_x = diag(x) - x x', and adds J_x + 2 J_x sum w (J_x - J_y) over its
    neighbours y. Off the diagonal the total is the symmetric part of -sum x u', with the u of
    `_curvature_factors`. The diagonal follows, because each row of the Hessian sums to 0.
    """
    cross = rows.T @ _curvature_factors(side.length, side.graph, rows)
    cross = (cross + cross.T) / 2
    return np.asarray(np.diag(cross.sum(axis=0)) - cross)


@vector_kernel
def _curvature_factors(length: Length, graph: Rows, rows: Floats) -> Floats:
    """For each row x, u = x + 2 sum w (2 x (x - y) - (x . x) x + (x . y) y). O(edges x levels)."""
    factors = np.empty(rows.shape)
    for row in range(len(rows)):
        x = u = load(length, rows, row)
        for edge in range(np.uint64(graph.start[row]), np.uint64(graph.start[row + 1])):
            y = load(length, rows, graph.column[edge])
            u += 2 * graph.value[edge] * (2 * x * (x - y) - total(x * x) * x + total(x * y) * y)
        store(u, factors, row)
    return factors


@vector_kernel
def _log_normalisers(length: Length, rated: Rows, q: Floats, p: Floats) -> float:
    """The sum of log(q . p) over the ratings. O(ratings x levels)."""
    logs, product = 0.0, 1.0
    for user in range(len(q)):
        x = load(length, q, user)
        for entry in range(np.uint64(rated.start[user]), np.uint64(rated.start[user + 1])):
            product *= total(x * load(length, p, rated.column[entry]))
            if product < 1e-200:  # Take one logarithm for hundreds of ratings.
                logs, product = logs + np.log(product), 1.0
    return logs + float(np.log(product))
