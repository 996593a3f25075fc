"""What the models on PyTorch share. Planning imports this module, so it does not import PyTorch."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field

from shillbench.core.extras import require_torch
from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit, Iterative, Needs
from shillbench.models.shared.positives import require_positives

if TYPE_CHECKING:
    from shillbench.models.shared.neural.training import Network

EPOCHS = "Passes over the positives. Early stopping picks them, unless they are given."
RATE = "Adam's learning rate."
BATCHES = "Gradient steps in each epoch."

_CHECKPOINTS = (3, 5, 7, 10, 14, 20, 28, 40, 56, 80, 110, 160, 220, 320)
_TORCH_MB = 400
_COPIES = 12
"""Of each weight: itself, its gradient, Adam's moments, its average, and values on the way."""


def early_stopping(usual: int) -> dict[str, list[Any]]:
    """`tuned` for the epochs. The first serves where nothing is tuned, and is always tried.

    They end at twice that. On sparse data the gains go on, but every refit would pay for them.
    """
    counts = [usual, *(count for count in _CHECKPOINTS if count <= 2 * usual)]
    return {"epochs": list(dict.fromkeys(counts))}


class Neural(Iterative):
    """A network that learns from the positives, by Adam."""

    predicts_ratings = False
    folds_in = True
    name: ClassVar[str]

    epochs: int
    rate: float
    batches: int
    threads: int = Field(
        1, ge=1, le=1024, description="Processor threads. Their number can change the rounding."
    )
    device: Literal["cpu", "cuda"] = Field("cpu", description="Where it trains: cpu or cuda.")

    def model_post_init(self, context: Any) -> None:
        require_torch(f"The model {self.name}")

    @abstractmethod
    def network(self, liked: Ratings, seed: int) -> "Network":
        """The untrained network for these positives."""

    @abstractmethod
    def weights(self, users: int, items: int) -> int:
        """About how many numbers the network holds for its users and items."""

    def needs(self, users: int, items: int) -> Needs:
        memory_mb = _TORCH_MB + 4 * _COPIES * self.weights(users, items) / 1e6
        return Needs(self.threads, memory_mb, gpus=int(self.device == "cuda"))

    def checkpoints(self, ratings: Ratings, seed: int, epochs: list[int]) -> Iterator[Fit]:
        from shillbench.models.shared.neural.training import train

        network = self.network(require_positives(ratings), seed)
        return map(network.fitted, train(network, epochs))
