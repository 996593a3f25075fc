"""LightGCN (He et al. 2020): embeddings smoothed over the graph of who liked what.

With A the graph's adjacency matrix, scaled by 1 / sqrt(degree) on both sides, the vectors are the
mean of E, A E, ... A^layers E. The embeddings E are learned with BPR's loss.
"""

from typing import TYPE_CHECKING

from pydantic import Field

from shillbench.data.ratings import Ratings
from shillbench.models.shared.neural import BATCHES, EPOCHS, RATE, Neural, early_stopping

if TYPE_CHECKING:
    from shillbench.models.shared.neural.training import Network

USUAL_EPOCHS = 160


class Lightgcn(Neural):
    """A graph convolution over who liked what. It only ranks, and needs the extra `neural`."""

    name = "lightgcn"
    tuned = early_stopping(USUAL_EPOCHS)

    epochs: int = Field(USUAL_EPOCHS, ge=1, description=EPOCHS)
    rate: float = Field(0.3, gt=0, description=RATE)
    batches: int = Field(1, ge=1, le=10_000, description=BATCHES)
    factors: int = Field(64, ge=1, le=10_000, description="The length of each embedding.")
    layers: int = Field(3, ge=1, le=10, description="How many steps embeddings are propagated.")
    regularisation: float = Field(
        0.001, ge=0, description="The weight of the L2 penalty on each sampled embedding."
    )

    def weights(self, users: int, items: int) -> int:
        return (users + items) * self.factors

    def network(self, liked: Ratings, seed: int) -> "Network":
        from shillbench.models.lightgcn.network import Graph

        return Graph(self, liked, seed)
