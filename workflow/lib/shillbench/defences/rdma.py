"""Rating deviation from mean agreement (RDMA), as described by Chung, Hsu & Huang (2013)."""

import numpy as np

from shillbench.core.arrays import Floats
from shillbench.data.ratings import Ratings
from shillbench.defences.base import Detector
from shillbench.defences.shared.scores import Deviations, logarithm, robust_z_score, user_mean


class Rdma(Detector):
    """Suspects users who disagree with the crowd on items that few have rated."""

    threshold: Deviations = 3.0

    def suspicion(self, ratings: Ratings, features: object) -> Floats:
        return robust_z_score(logarithm(rdma(ratings)))


def rdma(ratings: Ratings) -> Floats:
    """The mean over a user's items of |rating - the item's mean| / the item's number of ratings."""
    deviation = np.abs(ratings.value - ratings.item_mean[ratings.item])
    return user_mean(ratings, deviation / ratings.item_count[ratings.item])
