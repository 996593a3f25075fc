"""Split ratings into those that models train on and those that measure their accuracy."""

import numpy as np

from shillbench.core.arrays import Flags, Floats
from shillbench.core.errors import InputError
from shillbench.core.randomness import uniform
from shillbench.data.ratings import Ratings
from shillbench.data.settings import SplitBy


def held_out(ratings: Ratings, holdout: float, seed: int, by: SplitBy = "random") -> Flags:
    """Mark about that share of the ratings, or each user's last one. A share of 0 marks none.

    A hash of a rating's user, its item and the seed decides the random split, and ties in time.
    """
    draw = uniform(ratings.pair_keys(seed, "split"))
    if by == "random" or not holdout:
        return draw < holdout
    # A rating without a time is trained on.
    time = np.nan_to_num(ratings.times_for(f"`split: {by}`"), nan=-np.inf)
    return _latest(time, holdout) if by == "time" else _last_of_each_user(ratings, time, draw)


def _latest(time: Floats, share: float) -> Flags:
    """All after one moment, so that no training rating is as late as a held-out one."""
    moment = np.quantile(time, 1 - share, method="inverted_cdf")
    cuts: tuple[Flags, Flags] = time > moment, time >= moment
    test = min(cuts, key=lambda own: abs(own.mean() - share) if own.any() else 1)
    wanted = share * len(time)
    if test.all() or not wanted / 2 <= test.sum() <= 2 * wanted + 1:
        raise InputError(
            f"`split: time` would hold out {test.mean():.1%} of the ratings and not {share:.1%}, "
            "since so many have one time. Change `holdout`, or use another `split`."
        )
    return test


def _last_of_each_user(ratings: Ratings, time: Floats, draw: Floats) -> Flags:
    """A user with a single rating keeps it for training."""
    ends = ratings.by_user.start[1:][ratings.user_count > 1] - 1
    test = np.zeros(len(ratings), np.bool_)
    test[np.lexsort((draw, time, ratings.user))[ends]] = True
    return test & np.isfinite(time)
