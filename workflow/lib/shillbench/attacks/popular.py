"""Popular attack: the most rated items, rated low, and one level higher if others like them.

As in popular_attack.py of github.com/merrafelice/Semantic-Aware-Shilling-Attacks.
"""

from numpy.random import Generator

from shillbench.attacks.base import Brief
from shillbench.attacks.filler import FillerAttack
from shillbench.core.arrays import Floats, Index
from shillbench.data.ratings import Ratings


class Popular(FillerAttack):
    """The most rated items on the two lowest levels (highest when nuking), by their mean."""

    def candidates(self, brief: Brief) -> Index:
        return brief.best(brief.known.item_count, brief.pool)

    def draw(self, candidates: Index, count: int, rng: Generator) -> Index:
        return candidates[:count]

    def rate_fillers(self, fillers: Index, known: Ratings, rng: Generator) -> Floats:
        two = known.levels[:2] if self.intent == "push" else known.levels[-2:]
        return two.take(known.item_mean[fillers] > known.mean, mode="clip")
