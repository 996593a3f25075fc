"""The smoothed number of hits, and how it changes with the surrogate's matrix P.

For each length k of list, a user who lacks a target adds sigmoid((its score - threshold) /
temperature) / k^DISCOUNT. The threshold is the k-th best score of the user's other items.
"""

import numpy as np

from shillbench.attacks.gradient.surrogate import Surrogate
from shillbench.core.arrays import Floats, positions

DISCOUNT = 1.5
"""Places in long lists are far easier to win, and would otherwise decide the search alone."""


class Objective:
    """It keeps the thresholds that the surrogate has when it is made."""

    def __init__(self, surrogate: Surrogate, top_k: list[int], smoothing: float) -> None:
        """The temperature is `smoothing` times the mean threshold."""
        self._surrogate, self._scores = surrogate, surrogate.scores()
        scores, liked = self._scores, surrogate.liked
        scores[liked.row(), liked.column] = scores[:, surrogate.targets] = 0
        depth = min(2 * max(top_k), scores.shape[1])
        self._best = np.argpartition(scores, -depth)[:, -depth:]
        ordered = np.sort(np.take_along_axis(scores, self._best, 1))
        self._lists = []
        for k in top_k:
            threshold = np.maximum(ordered[:, -min(k, depth), None], 0)
            temperature = smoothing * (threshold.mean() if threshold.any() else 1)
            self._lists.append((k, threshold, temperature))

    def of_targets(self) -> Floats:
        """g'P for each target, where g is the gradient with respect to the target's column of P."""
        surrogate, scores = self._surrogate, self._surrogate.target_scores()
        slope = np.sum(self._slopes(scores), axis=0)
        return surrogate.gradient(surrogate.targets, scores, slope).T @ surrogate.inverse

    def of_rivals(self) -> Floats:
        """P G P made symmetric, where G is the gradient through the thresholds. O(items^3).

        A threshold is taken to move with the items near it, weighted by how near they are.
        """
        surrogate, scores = self._surrogate, self._scores
        best = np.take_along_axis(scores, self._best, 1)
        of_best, slopes = np.zeros(best.shape), self._slopes(surrogate.target_scores())
        for (_, threshold, temperature), own in zip(self._lists, slopes, strict=True):
            near = _bell((best - threshold) / temperature) * (best > 0)
            total = np.maximum(near.sum(axis=1, keepdims=True), _bell(np.zeros(1)))
            of_best -= own.sum(axis=1, keepdims=True) * near / total
        slope = np.zeros(scores.shape)
        np.put_along_axis(slope, self._best, of_best, 1)
        gradient = surrogate.gradient(positions(scores.shape[1]), scores, slope)
        return np.asarray(surrogate.inverse @ ((gradient + gradient.T) / 2) @ surrogate.inverse)

    def _slopes(self, scores: Floats) -> list[Floats]:
        """For each length of list, the derivatives with respect to the targets' scores."""
        eligible = self._surrogate.eligible
        return [
            eligible * _bell((scores - threshold) / temperature) / (temperature * k**DISCOUNT)
            for k, threshold, temperature in self._lists
        ]


def _bell(x: Floats) -> Floats:
    """The derivative of the sigmoid."""
    tail = np.exp(-np.abs(x))
    return np.asarray(tail / (1 + tail) ** 2)
