"""Mult-VAE (Liang et al. 2018): a variational autoencoder of each user's positives.

items -> hidden -> a Gaussian code -> hidden -> a multinomial over the items, with tanh between.
The loss is the negative log-likelihood plus `beta` times the code's divergence from N(0, I).
"""

from typing import TYPE_CHECKING

from pydantic import Field

from shillbench.data.ratings import Ratings
from shillbench.models.shared.neural import BATCHES, EPOCHS, RATE, Neural, early_stopping

if TYPE_CHECKING:
    from shillbench.models.shared.neural.training import Network

USUAL_EPOCHS = 14


class MultVae(Neural):
    """An autoencoder of each user's likes. It only ranks, and needs the extra `neural`."""

    name = "mult_vae"
    tuned = early_stopping(USUAL_EPOCHS)

    epochs: int = Field(USUAL_EPOCHS, ge=1, description=EPOCHS)
    rate: float = Field(0.01, gt=0, description=RATE)
    batches: int = Field(12, ge=1, le=10_000, description=BATCHES)
    hidden: int = Field(128, ge=1, le=10_000, description="The width of each hidden layer.")
    factors: int = Field(64, ge=1, le=10_000, description="The length of a user's code.")
    dropout: float = Field(0.6, ge=0, lt=1, description="The share of the input that is hidden.")
    beta: float = Field(0.3, ge=0, description="The weight of the Kullback-Leibler divergence.")

    def weights(self, users: int, items: int) -> int:
        return (2 * items + 3 * self.factors + users // 2) * self.hidden

    def network(self, liked: Ratings, seed: int) -> "Network":
        from shillbench.models.mult_vae.network import Autoencoder

        return Autoencoder(self, liked, seed)
