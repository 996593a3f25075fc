"""Maximise Chiron's objective by rounds that never lower it.

A round improves every row of Q, then every row of P, then the balance between the two. Last it
extrapolates from the latest rounds, if that does not lose what the earlier ones had won.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Rows
from shillbench.core.errors import InputError
from shillbench.core.kernels import kernel
from shillbench.models.chiron.rows import HALVINGS, Side, improved

MAX_ROUNDS = 5000
MEMORY = 5
"""How many rounds an extrapolation draws on."""


class State(NamedTuple):
    """Q, P and the objective's value there."""

    q: Floats
    p: Floats
    objective: float

    @classmethod
    def at(cls, users: Side, items: Side, q: Floats, p: Floats) -> "State":
        chosen = np.vdot(users.counts, np.log(q)) + np.vdot(items.counts, np.log(p))
        rest = _regulariser(users.graph, q)[0] + _regulariser(items.graph, p)[0]
        return cls(q, p, float(chosen - _log_normalisers(users.rated, q, p) + rest))


def rounds(users: Side, items: Side, q: Floats, p: Floats, tolerance: float) -> Iterator[State]:
    """The state after each round, up to the first that changes no entry by `tolerance`."""
    state = State(q, p, -np.inf)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=MEMORY)
    for number in range(MAX_ROUNDS):
        q = improved(users, state.q, state.p)
        p = improved(items, state.p, q)
        if number & (number - 1) == 0:  # It is dear and soon settles: rounds 0, 1, 2, 4, 8, ...
            curvature = _curvature(users.graph, q) + _curvature(items.graph, p)
        q, p = _balanced(users.graph, items.graph, q, p, curvature)
        before, after = np.concatenate([state.q, state.p]), np.concatenate([q, p])
        roots = np.sqrt(after).ravel()  # Any mix of roots squares to something positive.
        history.append((roots, roots - np.sqrt(before).ravel()))
        ahead = normalised(_extrapolated(history).reshape(before.shape) ** 2)
        leap = State.at(users, items, ahead[: len(q)], ahead[len(q) :])
        state = leap if leap.objective >= state.objective else State.at(users, items, q, p)
        yield state
        if all(np.abs(end - before).max() < tolerance for end in (after, ahead)):
            return
    raise InputError(
        f"Chiron did not converge in {MAX_ROUNDS} rounds. "
        f"Raise its `tolerance` from {tolerance:g}, or lower its `smoothing`."
    )


def normalised(rows: Floats) -> Floats:
    """Each row divided by its sum."""
    return rows / (rows @ np.ones((rows.shape[1], 1)))


def _extrapolated(history: deque[tuple[Floats, Floats]]) -> Floats:
    """Anderson's: the mix of the rounds' results in which their changes most nearly cancel."""
    results, changes = map(np.array, zip(*history, strict=True))
    gram = changes @ changes.T
    ridge = 1e-10 * np.trace(gram) + 1e-100
    weights = np.linalg.solve(gram + ridge * np.eye(len(gram)), np.ones(len(gram)))
    return np.asarray(weights / weights.sum() @ results)


def _balanced(
    users: Rows, items: Rows, q: Floats, p: Floats, curvature: Floats
) -> tuple[Floats, Floats]:
    """A damped Gauss-Newton step in t, where Q's levels are tilted by exp(t) and P's by exp(-t).

    That changes no rating's probability, so only the prior and the penalties settle it, and
    alternation alone would creep along it for dozens of rounds.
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
    """One side's prior minus its penalty, and the slope of that in a tilt."""
    count, levels = x.shape
    rough, ones = x * _laplacian(graph, x), np.ones(count)
    penalties = rough @ np.ones(levels)
    slope = count / levels - ones @ x - 2 * (ones @ rough - penalties @ x)
    return float(np.log(x).sum() / levels - penalties.sum()), slope


def _curvature(graph: Rows, x: Floats) -> Floats:
    """Gauss-Newton's for minus `_regulariser`, in a tilt: levels x levels."""
    curvature: Floats = np.diag(x.sum(axis=0)) - x.T @ x
    for k, unit in enumerate(np.eye(x.shape[1])):
        moved = x[:, k, None] * (unit - x)
        curvature += 2 * moved.T @ _laplacian(graph, moved)
    return curvature


@kernel
def _laplacian(graph: Rows, x: Floats) -> Floats:
    """(D - W) x"""
    total = np.zeros(x.shape)
    for row in range(len(x)):
        for edge in range(np.uint64(graph.start[row]), np.uint64(graph.start[row + 1])):
            other, weight = np.uint32(graph.column[edge]), graph.value[edge]
            for k in range(x.shape[1]):
                total[row, k] += weight * (x[row, k] - x[other, k])
    return total


@kernel
def _log_normalisers(rated: Rows, q: Floats, p: Floats) -> float:
    """The sum of log(q . p) over the ratings."""
    total, product = 0.0, 1.0
    for user in range(len(q)):
        for entry in range(np.uint64(rated.start[user]), np.uint64(rated.start[user + 1])):
            dot = 0.0
            for k in range(q.shape[1]):
                dot += q[user, k] * p[np.uint32(rated.column[entry]), k]
            product *= dot
            if product < 1e-200:  # One logarithm serves hundreds of ratings.
                total, product = total + np.log(product), 1.0
    return total + float(np.log(product))
