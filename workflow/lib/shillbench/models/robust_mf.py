"""mf with Huber's loss, which bounds the gradient of any single rating."""

from pydantic import Field

from shillbench.data.ratings import Ratings
from shillbench.models.shared.sgd import SgdModel


class RobustMf(SgdModel):
    """Biased matrix factorisation in which each rating's influence is bounded."""

    bound: float = Field(
        1.0, gt=0, description="Errors are clipped to this many standard deviations of the ratings."
    )

    def error_bound(self, ratings: Ratings) -> float:
        return self.bound * ratings.sd
