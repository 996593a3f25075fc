"""The same list for everyone: the items that most users liked.

It is the floor for ranking: a model whose lists are no better has learned nothing personal.
"""

from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit, Model
from shillbench.models.shared.popularity import by_popularity
from shillbench.models.shared.positives import require_positives


class MostPopular(Model):
    """Ranks the items by how many users liked them. It predicts no ratings."""

    predicts_ratings = False
    seeded = False
    folds_in = True

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        return by_popularity(require_positives(ratings))
