"""Split ratings into those that models train on and those that measure their accuracy."""

from shillbench.core.arrays import Flags
from shillbench.core.randomness import uniform
from shillbench.data.ratings import Ratings


def held_out(ratings: Ratings, holdout: float, seed: int) -> Flags:
    """Mark about that share of the ratings, each by a hash of its user, its item and the seed."""
    return uniform(ratings.pair_keys(seed, "split")) < holdout


def split(ratings: Ratings, holdout: float, seed: int) -> tuple[Ratings, Ratings]:
    """The training and the test ratings, with the same users, items and levels."""
    test = held_out(ratings, holdout, seed)
    return ratings.where(~test), ratings.where(test)
