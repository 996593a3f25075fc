"""UnRAP (Bryan, O'Mahony & Cunningham 2008).

The steps follow section 25.5.3.2 of the Recommender Systems Handbook.
"""

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Flags, Floats, Index
from shillbench.data.ratings import Ratings
from shillbench.defences.base import Detector
from shillbench.defences.shared.scores import NOISE, user_mean
from shillbench.defences.shared.zero_filled import ZeroFilled


class Unrap(Detector):
    """Suspects the users who fit the rating matrix worst, as far as they agree on one item."""

    threshold: float = Field(
        1.0, description="Users that UnRAP retrieves score above 1, and the others below."
    )
    window: int = Field(10, ge=1, description="How many users name the target, and then slide.")

    def suspicion(self, ratings: Ratings, features: object) -> Floats:
        score = hv(ratings)
        order = np.argsort(-score, kind="stable").astype(np.int32)
        return self._retrieved(ratings, order) + (score + 1) / (score + 2)

    def _retrieved(self, ratings: Ratings, order: Index) -> Flags:
        """The users who deviate on the presumed target, within the top of the Hv `order`.

        The target is the item on which the first `window` users deviate most from their means. The
        window then slides down until its summed deviation on that item is no longer positive.
        """
        deviation = ratings.value - user_mean(ratings, ratings.value)[ratings.user]
        leading = np.isin(ratings.user, order[: self.window])
        item_deviation = np.bincount(ratings.item[leading], deviation[leading], len(ratings.items))
        target = np.abs(item_deviation).argmax()
        of_target = ratings.item == target
        push = np.zeros(len(order))
        push[ratings.user[of_target]] = deviation[of_target] * np.sign(item_deviation[target])

        total = np.cumsum(np.concatenate([[0], push[order], np.zeros(self.window)]))
        stop = np.argmax(total[self.window :] - total[: -self.window] <= NOISE)
        passed = np.zeros(len(order), np.bool_)
        passed[order[: stop + self.window - 1]] = stop > 0
        return passed & (push > NOISE)


def hv(ratings: Ratings) -> Floats:
    """Hv(u) = sum of (r_ui - r_u - r_i + r)^2 / sum of (r_ui - r_u)^2, over the user's ratings.

    r_u, r_i and r are the means of a full row, a full column and the whole matrix.
    """
    filled = ZeroFilled.of(ratings)
    entries, (users, items) = filled.ratings, ratings.shape
    column = np.bincount(entries.item, entries.value, items) / users
    deviation = entries.value - filled.mean[entries.user]
    residue = user_mean(entries, (deviation - column[entries.item] + column.mean()) ** 2)
    scatter = user_mean(entries, deviation**2)
    return np.divide(residue, scatter, out=np.zeros(users), where=scatter > NOISE)
