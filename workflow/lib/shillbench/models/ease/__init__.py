"""EASE (Steck 2019): a linear item-to-item model of who liked what, in closed form.

Its weights B minimise |X - X B|^2 + regularisation |B|^2 with a zero diagonal. The scores are X B.
"""

from collections.abc import Iterable, Iterator

from pydantic import Field

from shillbench.core.errors import InputError
from shillbench.data.ratings import Ratings
from shillbench.models.base import EvaluationSet, Injection, Model, Needs, Result, evaluated
from shillbench.models.ease.fit import EaseFit
from shillbench.models.ease.refits import CleanScores, kept_items
from shillbench.models.shared.closed_form import inverse_gram
from shillbench.models.shared.liked_rows import liked_by
from shillbench.models.shared.positives import require_positives

MAX_ITEMS = 25_000
MATRICES = 3
"""How many items x items arrays a cell can hold at once: of the clean fit, and of two others."""
BEST_BYTES = 24
"""For each of a user's best items: its index and its score, twice while they are gathered."""
LOW_RANK = 0.5
"""With more fake users than this share of the items, a new fit is as fast as an update."""


class Ease(Model):
    """A linear item-to-item model in closed form. It ranks, and predicts no ratings."""

    predicts_ratings = False
    seeded = False
    folds_in = True

    regularisation: float = Field(150.0, ge=0.01, description="The weight of the L2 penalty.")

    def needs(self, users: int, items: int) -> Needs:
        if items > MAX_ITEMS:  # It is refused, so its job should not wait for the memory.
            return Needs()
        best = BEST_BYTES * users * kept_items(users, items, depth=10)
        return Needs(memory_mb=(_matrix_bytes(items) + best) / 1e6)

    def fit(self, ratings: Ratings, seed: int) -> EaseFit:
        items = len(ratings.items)
        if items > MAX_ITEMS:
            raise InputError(
                f"The model ease takes at most {MAX_ITEMS:,} items, and the dataset has {items:,}, "
                f"for which it would need {_matrix_bytes(items) / 1e9:,.0f} GB. Keep fewer with "
                "the dataset's `min_item_ratings`, or use item_cosine or als."
            )
        liked = require_positives(ratings).by_user
        return EaseFit.of(liked, inverse_gram(liked, items, self.regularisation))

    def refit(
        self, clean: Ratings, injections: Iterable[Injection], eval_set: EvaluationSet, seed: int
    ) -> Iterator[Result]:
        before = None
        for fakes, targets in injections:
            if fakes.count > LOW_RANK * len(clean.items):
                yield evaluated(self.fit(clean.joined(fakes), seed), eval_set, targets)
            else:
                before = before or CleanScores(self.fit(clean, seed), eval_set)
                yield before.result(before.fit.with_users(liked_by(fakes, clean)), targets)


def _matrix_bytes(items: int) -> int:
    return MATRICES * 8 * items**2
