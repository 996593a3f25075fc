"""RevAdv (Tang, Wen & Wang, RecSys 2020): projected gradient ascent through a surrogate's training.

Each round fits weighted matrix factorisation on the genuine and the fake users' positives, and
moves the fake ones along the gradient of the targets' log-softmax among the genuine users.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from shillbench.attacks.base import Brief
from shillbench.attacks.mimic import Mimic
from shillbench.attacks.shared.learned import LearnedAttack
from shillbench.core.arrays import Counts, Flags, Singles, positions
from shillbench.core.errors import InputError
from shillbench.core.extras import require_torch
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Ratings

if TYPE_CHECKING:
    from shillbench.attacks.revadv.network import Surrogate

LONGEST_START = 100
"""Fake users start as copies of genuine ones with at most this many positives."""
INITIAL_SD = 0.1
MOMENTUM = 0.95
MOST_GB = 8


class Revadv(LearnedAttack):
    """The field's baseline of learned attacks on positives. It needs the extra `neural`."""

    rounds: int = Field(30, ge=1, le=10_000, description="How many rounds the search has.")
    threshold: float = Field(
        0.05, ge=0, lt=1, description="After each step, the entries above this become positives."
    )
    factors: int = Field(128, ge=1, le=1024, description="The surrogate's number of factors.")
    epochs: int = Field(50, ge=1, le=10_000, description="Adam's steps in each fit.")
    unrolled: int = Field(
        10, ge=1, description="The gradient goes through this many last epochs, or all if fewer."
    )
    top_k: int = Field(
        50, ge=1, le=10**6, description="The round with the best hit ratio at this length is kept."
    )

    def model_post_init(self, context: Any) -> None:
        require_torch("The attack revadv")

    def forge(self, brief: Brief) -> Profiles:
        from threadpoolctl import threadpool_limits

        from shillbench.models.shared.neural.training import threads

        liked = brief.known.liked()
        self._require_room(liked, brief.count)
        # More threads would change the rounding, and with it the profiles.
        with threads(1), threadpool_limits(1, "blas"):
            clicks = self._search(brief, self._surrogate(brief, liked), _start(brief, liked))
        clicks[:, brief.targets] = False
        user, item = np.nonzero(clicks)
        return self.profiles(brief, user, item, brief.known.top)

    def _search(self, brief: Brief, surrogate: "Surrogate", start: Flags) -> Flags:
        """The best round's fakes x items. Between equal hit ratios, the log-softmax decides."""
        sign = 1 if self.intent == "push" else -1
        pool = brief.best(brief.known.item_count, brief.pool)  # Ties go to popular items.
        values = start[:, pool].astype(np.float32)
        velocity, fitted = np.zeros_like(values), None
        best, best_merit = start, (-np.inf, -np.inf)
        for _ in range(self.rounds):
            fillers, clicks = projected(values, self.threshold, brief.fillers), np.zeros_like(start)
            clicks[:, pool], clicks[:, brief.targets] = fillers, sign > 0
            # Every fit starts from the same factors, so the same profiles need no second one.
            if fitted is None or not np.array_equal(clicks, fitted):
                fitted, (hits, log_likelihood, gradient) = clicks, surrogate.outcome(clicks)
                length = np.linalg.norm(gradient, axis=1, keepdims=True)
                step = sign * gradient[:, pool] / np.where(length, length, 1)
                if (merit := (sign * hits, sign * log_likelihood)) > best_merit:
                    best, best_merit = clicks, merit
            velocity = MOMENTUM * velocity + step
            values = fillers + velocity
        return best

    def _surrogate(self, brief: Brief, liked: Ratings) -> "Surrogate":
        from shillbench.attacks.revadv.network import Surrogate

        users = positions(len(liked.users))[liked.user_count > 0]
        shape = len(liked.items) + len(users) + brief.count, self.factors
        initial = INITIAL_SD * brief.stream("factors").standard_normal(shape, np.float32)
        genuine = liked.by_user.take(users)
        return Surrogate(genuine, brief.targets, initial, self.epochs, self.unrolled, self.top_k)

    def _require_room(self, liked: Ratings, fakes: int) -> None:
        """The backward pass holds several copies of the factors for each unrolled epoch."""
        users, items = np.count_nonzero(liked.user_count) + fakes, len(liked.items)
        copies = 7 * min(self.unrolled, self.epochs) + 20
        gb = (4 * copies * self.factors * int(users + items) + 50 * fakes * items) / 1e9
        if gb > MOST_GB:
            raise InputError(
                f"The attack revadv would need {gb:,.1f} GB for {users:,} users, {fakes:,} of them "
                f"fake, and {items:,} items, and its limit is {MOST_GB} GB. Lower its `factors` or "
                "`unrolled` or the size, raise the dataset's `min_item_ratings`, or use gradient."
            )


def projected(values: Singles, threshold: float, budgets: Counts) -> Flags:
    """Mark each row's values above the threshold, or the largest of them that its budget allows.

    A row with none keeps its largest, since a fake user with no entry would be no user.
    """
    counts = np.minimum(np.maximum((values > threshold).sum(axis=1), 1), budgets)
    order = np.argsort(-values, axis=1, kind="stable")
    kept = np.empty(values.shape, np.bool_)
    np.put_along_axis(kept, order, positions(values.shape[1]) < counts[:, None], axis=1)
    return kept


def _start(brief: Brief, liked: Ratings) -> Flags:
    """Copies of short genuine profiles, cut to the pool and the budget: fakes x items."""
    short = liked.where(liked.user_count[liked.user] <= LONGEST_START)
    copies = Mimic(keep=1).forge(replace(brief, known=short if len(short) else liked))
    clicks = np.zeros((brief.count, len(liked.items)), np.bool_)
    clicks[copies.user, copies.item] = True
    return clicks
