"""NeuMF's loss and its fit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from shillbench.core.arrays import Floats, Index
from shillbench.data.ratings import Ratings
from shillbench.models.base import BLOCK_SCORES, Fit
from shillbench.models.neumf import Neumf
from shillbench.models.shared.neural.pairs import Pairs, squares
from shillbench.models.shared.neural.training import Network, Tensor, Weights, threads, train

INITIAL_SD = 0.05


class Towers(Network):
    """Each row of `users` and `items` holds the dot product's embedding, then the perceptron's.

    Given `fixed` weights, it learns the users alone.
    """

    model: Neumf

    def __init__(
        self, model: Neumf, liked: Ratings, seed: int, fixed: Weights | None = None
    ) -> None:
        super().__init__(model, liked, seed)
        self.fixed = {name: self.tensor(values) for name, values in (fixed or {}).items()}
        width, widths = 2 * model.factors, [2 * model.factors, *model.layers, 1]
        p = self.embedding(liked.user_keys, "users", width, INITIAL_SD)
        self.learn(users=p * (liked.user_count > 0)[:, None])
        if not fixed:
            self.learn(items=self.embedding(liked.item_keys, "items", width, INITIAL_SD))
            self.learn(scale=np.ones(model.factors))
            for depth, shape in enumerate(pairwise(widths)):
                self.learn(**{f"layer{depth}": self.layer(str(depth), *shape)})
                self.learn(**{f"bias{depth}": np.zeros(shape[1])})

    def steps(self, epoch: int) -> Iterator[Iterator[Tensor]]:
        items = np.column_stack([self.liked.item, self.negatives(epoch, self.model.negatives)])
        for batch in self.batches(self.keys, epoch):
            yield self._losses(self.liked.user[batch], items[batch])

    def _losses(self, users: Index, items: Index) -> Iterator[Tensor]:
        """`items` has a row for each of `users`: a positive, then its negatives."""
        model, w, width = self.model, self.fixed | self.weights, items.shape[1]
        block = max(1, 4 * BLOCK_SCORES // (width * sum(model.layers)))
        signs = self.tensor(np.where(np.arange(width) == 0, 1, -1).astype(np.float32))
        for first in range(0, len(users), block):
            user, item = users[first : first + block], items[first : first + block]
            pairs = Pairs(np.repeat(user, width), item.ravel(), self.liked.shape, model.device)
            p, q, from_users, from_items = _sides(w)
            hidden = from_items.index_select(0, pairs.column).view(len(user), width, -1)
            hidden = hidden + from_users.index_select(0, pairs.row[::width])[:, None]
            scores = pairs.dots(p, q) + _perceptron(w, hidden.flatten(0, 1), len(model.layers))
            penalty = squares(w["users"], pairs.row) + squares(w["items"], pairs.column)
            shared = (w[name].square().sum() for name in w if name.startswith(("scale", "layer")))
            penalty = penalty + len(scores) / model.factors * sum(shared)
            likelihood = torch.nn.functional.logsigmoid(scores.view(-1, width) * signs).sum()
            yield model.regularisation / 2 * penalty - likelihood

    def fitted(self, weights: Weights) -> Fit:
        return _TowersFit(self.model, self.seed, weights)


def _sides(w: dict[str, Any]) -> tuple[Any, Any, Any, Any]:
    """The factors, and each side's share of the first layer, which all its pairs reuse."""
    factors = len(w["scale"])
    return (
        w["users"][:, :factors] * w["scale"],
        w["items"][:, :factors],
        w["users"][:, factors:] @ w["layer0"][:factors] + w["bias0"],
        w["items"][:, factors:] @ w["layer0"][factors:],
    )


def _perceptron(w: dict[str, Tensor], hidden: Tensor, layers: int) -> Tensor:
    """From the first layer's sums, a row for each pair, to the output."""
    for depth in range(1, layers + 1):
        hidden = torch.addmm(w[f"bias{depth}"], hidden.relu(), w[f"layer{depth}"])
    return hidden[:, 0]


@dataclass(frozen=True, eq=False)
class _TowersFit(Fit):
    model: Neumf
    seed: int
    weights: Weights

    def scores(self, users: Index) -> Floats:
        """One user at a time, which stays in the cache and rounds alike in any company."""
        w, (p, q, from_users, from_items) = self._tensors
        scores = np.empty((len(users), len(q)))
        with threads(self.model.threads):
            for row, user in enumerate(users.tolist()):
                deep = _perceptron(w, from_items + from_users[user], len(self.model.layers))
                scores[row] = torch.addmv(deep, q, p[user]).numpy()
        return scores

    @cached_property
    def _tensors(self) -> tuple[dict[str, Tensor], tuple[Tensor, ...]]:
        w = {name: torch.from_numpy(values) for name, values in self.weights.items()}
        with threads(self.model.threads):
            return w, tuple(side.contiguous() for side in _sides(w))

    def fold_in(self, removed: Ratings) -> Fit:
        """Train the removed users' embeddings in the same way, with all other weights fixed."""
        if not len(liked := removed.liked()):
            return self
        (found,) = train(Towers(self.model, liked, self.seed, self.weights), [self.model.epochs])
        users = np.where(liked.user_count[:, None] > 0, found["users"], self.weights["users"])
        return replace(self, weights=self.weights | {"users": users})
