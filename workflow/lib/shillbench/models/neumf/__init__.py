"""NeuMF (He et al. 2017): a weighted dot product plus a perceptron, on embeddings of their own.

score(u, i) = h . (p_u * q_i) + MLP([m_u, n_i]), learned by the log loss of each positive and of
sampled negatives. The two parts are trained together, without pre-training. Each sample pays
an L2 penalty on its embeddings, and 1 / factors of one on the weights that all pairs share.
"""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from shillbench.data.ratings import Ratings
from shillbench.models.shared.neural import BATCHES, EPOCHS, RATE, Neural, early_stopping

if TYPE_CHECKING:
    from shillbench.models.shared.neural.training import Network

USUAL_EPOCHS = 20


class Neumf(Neural):
    """Matrix factorisation beside a perceptron. It only ranks, and needs the extra `neural`."""

    name = "neumf"
    tuned = early_stopping(USUAL_EPOCHS)

    epochs: int = Field(USUAL_EPOCHS, ge=1, description=EPOCHS)
    rate: float = Field(0.05, gt=0, description=RATE)
    batches: int = Field(8, ge=1, le=10_000, description=BATCHES)
    factors: int = Field(64, ge=1, le=10_000, description="The length of each embedding.")
    layers: list[Annotated[int, Field(ge=1, le=10_000)]] = Field(
        [16, 8], min_length=1, max_length=10, description="The width of each hidden layer."
    )
    negatives: int = Field(4, ge=1, le=100, description="Sampled items for each positive.")
    regularisation: float = Field(
        0.02, ge=0, description="The weight of the L2 penalty, for each sampled pair."
    )

    def weights(self, users: int, items: int) -> int:
        return (users + items) * (2 * self.factors + self.layers[0])

    def network(self, liked: Ratings, seed: int) -> "Network":
        from shillbench.models.neumf.network import Towers

        return Towers(self, liked, seed)
