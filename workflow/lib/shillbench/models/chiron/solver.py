"""Maximise Chiron's objective by monotone block-coordinate ascent.

Q and P hold each user's and each item's distribution over the rating levels. A round updates every
row of Q, then every row of P, then rebalances the two. Last comes Anderson acceleration, which is
kept only if the objective is no lower than after the previous round.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Rows
from shillbench.core.errors import InputError
from shillbench.core.kernels import kernel
from shillbench.models.chiron.newton import HALVINGS, Side, newton_step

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
        observed = np.vdot(users.counts, np.log(q)) + np.vdot(items.counts, np.log(p))
        rest = _regulariser(users.graph, q)[0] + _regulariser(items.graph, p)[0]
        return cls(q, p, float(observed - _log_normalisers(users.rated, q, p) + rest))


def rounds(users: Side, items: Side, q: Floats, p: Floats, tolerance: float) -> Iterator[State]:
    """The state after each round, up to the first that changes no entry by `tolerance`."""
    state = State(q, p, -np.inf)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=MEMORY)
    for number in range(MAX_ROUNDS):
        q = newton_step(users, state.q, state.p)
        p = newton_step(items, state.p, q)
        if number & (number - 1) == 0:  # Costly, and soon stable: rounds 0, 1, 2, 4, 8, ...
            curvature = _curvature(users.graph, q) + _curvature(items.graph, p)
        q, p = _balanced(users.graph, items.graph, q, p, curvature)
        before, after = np.concatenate([state.q, state.p]), np.concatenate([q, p])
        roots = np.sqrt(after).ravel()  # Extrapolated square roots give positive squares.
        history.append((roots, roots - np.sqrt(before).ravel()))
        extrapolated = normalised(_extrapolated(history).reshape(before.shape) ** 2)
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


def _extrapolated(history: deque[tuple[Floats, Floats]]) -> Floats:
    """Anderson acceleration: the combination of past rounds whose residuals have least norm."""
    results, changes = map(np.array, zip(*history, strict=True))
    gram = changes @ changes.T
    ridge = 1e-10 * np.trace(gram) + 1e-100
    weights = np.linalg.solve(gram + ridge * np.eye(len(gram)), np.ones(len(gram)))
    return np.asarray(weights / weights.sum() @ results)


def _balanced(
    users: Rows, items: Rows, q: Floats, p: Floats, curvature: Floats
) -> tuple[Floats, Floats]:
    """A damped Gauss-Newton step in the tilt t: Q's levels times exp(t), P's times exp(-t).

    A tilt changes no rating's probability, so only the prior and the penalties determine it, and
    alternating updates alone would need dozens of rounds to converge along it.
    """
    (value_q, slope_q), (value_p, slope_p) = _regulariser(users, q), _regulariser(items, p)
    # A tilt of all levels alike does nothing. Adding 1 to the curvature rules it out.
    step = np.linalg.solve(curvature + 1, slope_q - slope_p)
    step /= max(1.0, np.abs(step).max())
    for _ in range(HALVINGS):
        new_q, new_p = normalised(q * np.exp(step)), normalised(p * np.exp(-step))
        if _regulariser(users, new_q)[0] + _regulariser(items, new_p)[0] >= value_q + value_p:
            return new_q, new_p
        step /= 2
    return q, p


def _regulariser(graph: Rows, x: Floats) -> tuple[float, Floats]:
    """The log prior of Q (or P) minus its graph penalty, and its gradient in the tilt."""
    count, levels = x.shape
    roughness, ones = x * _laplacian(graph, x), np.ones(count)
    penalties = roughness @ np.ones(levels)
    slope = count / levels - ones @ x - 2 * (ones @ roughness - penalties @ x)
    return float(np.log(x).sum() / levels - penalties.sum()), slope


def _curvature(graph: Rows, x: Floats) -> Floats:
    """The Gauss-Newton Hessian of minus `_regulariser` in the tilt: levels x levels."""
    curvature: Floats = np.diag(x.sum(axis=0)) - x.T @ x
    for k, unit in enumerate(np.eye(x.shape[1])):
        moved = x[:, k, None] * (unit - x)
        curvature += 2 * moved.T @ _laplacian(graph, moved)
    return curvature


@kernel
def _laplacian(graph: Rows, x: Floats) -> Floats:
    """The graph Laplacian times x: (D - W) x. O(edges x levels)."""
    total = np.zeros(x.shape)
    for row in range(len(x)):
        for edge in range(np.uint64(graph.start[row]), np.uint64(graph.start[row + 1])):
            other, weight = np.uint32(graph.column[edge]), graph.value[edge]
            for k in range(x.shape[1]):
                total[row, k] += weight * (x[row, k] - x[other, k])
    return total


@kernel
def _log_normalisers(rated: Rows, q: Floats, p: Floats) -> float:
    """The sum of log(q . p) over the ratings. O(ratings x levels)."""
    total, product = 0.0, 1.0
    for user in range(len(q)):
        for entry in range(np.uint64(rated.start[user]), np.uint64(rated.start[user + 1])):
            dot = 0.0
            for k in range(q.shape[1]):
                dot += q[user, k] * p[np.uint32(rated.column[entry]), k]
            product *= dot
            if product < 1e-200:  # Take one logarithm for hundreds of ratings.
                total, product = total + np.log(product), 1.0
    return total + float(np.log(product))
