"""The one training loop: Adam on a sum of losses, with a moving average of the weights."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from shillbench.core.arrays import Index, Keys, Singles, grouping, starts
from shillbench.core.errors import InputError
from shillbench.core.randomness import key, mix, stream
from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit
from shillbench.models.shared.neural import Neural
from shillbench.models.shared.neural.negatives import negatives
from shillbench.models.shared.positives import initial

Tensor = Any
Weights = dict[str, Singles]

AVERAGE = 0.3
"""The fit is a mean of the weights after each epoch, over about this last share of the epochs."""


class Network(ABC):
    """A model's weights, and its loss on one set of positives.

    Losses are sums and not means, so that fake users do not rescale anyone else's gradient.
    """

    def __init__(self, model: Neural, liked: Ratings, seed: int) -> None:
        if model.device == "cuda" and not torch.cuda.is_available():
            cause = "finds no GPU" if torch.version.cuda else "was built without CUDA"
            raise InputError(
                f"The model {model.name} has `device: cuda`, and PyTorch {torch.__version__} "
                f"{cause}. Set `device: cpu`, or run on a machine with a GPU and a CUDA build."
            )
        self.model, self.liked, self.seed = model, liked, seed
        self.keys = liked.pair_keys(seed, "positives")
        self.weights: dict[str, Tensor] = {}

    @abstractmethod
    def steps(self, epoch: int) -> Iterator[Iterator[Tensor]]:
        """For each gradient step of an epoch, its loss in parts that each fit into memory."""

    @abstractmethod
    def fitted(self, weights: Weights) -> Fit:
        """The fit that has these weights."""

    def tensor(self, values: NDArray[Any]) -> Tensor:
        """An array on the model's device."""
        return torch.from_numpy(values).to(self.model.device)

    def learn(self, **weights: NDArray[np.floating]) -> None:
        """Add weights to train, with their initial values."""
        for name, values in weights.items():
            self.weights[name] = self.tensor(values.astype(np.float32)).requires_grad_()

    def embedding(self, keys: Keys, name: str, width: int, sd: float) -> Singles:
        """Uniform initial rows with that standard deviation, keyed by id."""
        return (initial(keys, self.seed, name, width) - 0.5) * np.float32(sd * 12**0.5)

    def layer(self, name: str, inputs: int, outputs: int) -> NDArray[np.floating]:
        """Initial weights of a dense layer (Glorot & Bengio 2010)."""
        bound = (6 / (inputs + outputs)) ** 0.5
        return stream(self.seed, "layer", name).uniform(-bound, bound, (inputs, outputs))

    def draws(self, keys: Keys, what: str, epoch: int) -> Keys:
        """A new hash of each key in each epoch."""
        return mix(keys, key(self.seed, what, epoch))

    def negatives(self, epoch: int, count: int) -> Index:
        """positives x `count` items that the positive's user does not like, new in each epoch."""
        draws = self.draws(self.keys, "negatives", epoch)
        return negatives(self.liked.by_user, draws, len(self.liked.items), count)

    def batches(self, keys: Keys, epoch: int) -> list[Index]:
        """The ascending positions of each batch. A key's batch does not depend on the others."""
        count = self.model.batches
        batch = (self.draws(keys, "batches", epoch) % np.uint64(count)).astype(np.int32)
        ends = starts(np.bincount(batch, minlength=count))[1:-1]
        return np.split(grouping(batch, count).astype(np.int32), ends)


def train(network: Network, checkpoints: list[int]) -> Iterator[Weights]:
    """Yield the averaged weights after each of these ascending numbers of epochs."""
    model, weights = network.model, network.weights
    adam = torch.optim.Adam(weights.values(), model.rate, (0.9, 0.99), fused=True)
    averages = {name: weight.detach().clone() for name, weight in weights.items()}
    for done, last in zip([0, *checkpoints], checkpoints, strict=False):
        with threads(model.threads), torch.enable_grad():
            for epoch in range(done, last):
                for losses in network.steps(epoch):
                    adam.zero_grad()
                    for loss in losses:
                        loss.backward()
                    adam.step()
                for name, average in averages.items():
                    average.lerp_(weights[name].detach(), 1 / (1 + AVERAGE * epoch))
        found = {name: average.cpu().numpy().copy() for name, average in averages.items()}
        if not all(np.isfinite(values).all() for values in found.values()):
            raise InputError(f"The model {model.name} diverged. Give it a lower `rate`.")
        yield found


@contextmanager
def threads(most: int) -> Iterator[None]:
    """Use no more than `most`, nor more than the process was given in OMP_NUM_THREADS."""
    given = torch.get_num_threads()
    torch.set_num_threads(min(most, given))
    try:
        yield
    finally:
        torch.set_num_threads(given)
