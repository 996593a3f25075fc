"""Mean item popularity: the first feature of SDLib's DegreeSAD, here without its classifier."""

import numpy as np

from shillbench.core.arrays import Floats
from shillbench.data.ratings import Ratings
from shillbench.defences.base import Detector
from shillbench.defences.shared.scores import Deviations, robust_z_score, user_mean


class Popularity(Detector):
    """Suspects users whose items are unpopular, as fillers drawn at random are."""

    needs_ratings = False

    threshold: Deviations = 3.0

    def suspicion(self, ratings: Ratings, features: object) -> Floats:
        raters = ratings.item_count[ratings.item].astype(np.float64)
        return robust_z_score(-np.log(user_mean(ratings, raters)))
