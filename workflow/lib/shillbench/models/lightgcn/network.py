"""LightGCN's loss and its fit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from shillbench.core.arrays import Floats, Index
from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit
from shillbench.models.lightgcn import Lightgcn
from shillbench.models.shared.factors import FactorFit
from shillbench.models.shared.neural.pairs import Pairs, squares
from shillbench.models.shared.neural.training import Network, Tensor, Weights
from shillbench.models.shared.positives import positives

INITIAL_SD = 0.1


class Graph(Network):
    """The nodes are the users, followed by the items."""

    model: Lightgcn

    def __init__(self, model: Lightgcn, liked: Ratings, seed: int) -> None:
        super().__init__(model, liked, seed)
        users, by_item = len(liked.users), liked.by_item
        degree = np.concatenate([liked.user_count, liked.item_count])
        row = np.concatenate([liked.user, by_item.row() + users])
        column = np.concatenate([liked.item + users, by_item.column])
        self.edges = Pairs(row, column, (len(degree), len(degree)), model.device)
        self.strength = self.tensor((1 / np.sqrt(degree[row] * degree[column])).astype(np.float32))
        self.everything = self._pairs(liked.user, liked.item)
        p = self.embedding(liked.user_keys, "users", model.factors, INITIAL_SD)
        q = self.embedding(liked.item_keys, "items", model.factors, INITIAL_SD)
        self.learn(nodes=np.concatenate([p, q]) * (degree > 0)[:, None])

    def steps(self, epoch: int) -> Iterator[Iterator[Tensor]]:
        liked, others = self.liked, self.negatives(epoch, 1)[:, 0]
        if self.model.batches == 1:  # The positives are then sorted by item once, for all epochs.
            yield self._loss(self.everything, self._pairs(liked.user, others))
            return
        for batch in self.batches(self.keys, epoch):
            user = liked.user[batch]
            yield self._loss(self._pairs(user, liked.item[batch]), self._pairs(user, others[batch]))

    def _pairs(self, user: Index, item: Index) -> Pairs:
        return Pairs(user, item, self.liked.shape, self.model.device)

    def _loss(self, wanted: Pairs, others: Pairs) -> Iterator[Tensor]:
        """The sum of -log sigmoid(a positive's score - its negative's), and the penalty."""
        nodes, shape = self.weights["nodes"], self.liked.shape
        layers = self._layers(nodes)
        p, q = torch.split(sum(layers[1:], nodes) / len(layers), shape)
        margin = wanted.dots(p, q) - others.dots(p, q)
        sampled = torch.cat([wanted.row, wanted.column + shape[0], others.column + shape[0]])
        penalty = self.model.regularisation / 2 * squares(nodes, sampled)
        yield penalty - torch.nn.functional.logsigmoid(margin).sum()

    def _layers(self, nodes: Tensor) -> list[Tensor]:
        layers = [nodes]
        for _ in range(self.model.layers):
            layers.append(self.edges.times(self.strength, layers[-1]))
        return layers

    def fitted(self, weights: Weights) -> Fit:
        users, items = self.liked.shape
        layers = [layer.cpu().numpy() for layer in self._layers(self.tensor(weights["nodes"]))]
        p, q = np.split(np.mean(layers, axis=0), [users])
        sent = np.sum(layers[:-1], axis=0)[users:] / len(layers)
        sent = sent / np.sqrt(self.liked.item_count + 1)[:, None]
        return _GraphFit(np.zeros(users), np.zeros(items), p, q, sent)


@dataclass(frozen=True, eq=False)
class _GraphFit(FactorFit):
    sent: Floats
    """What each item passes on to one more user, over all layers."""

    def fold_in(self, removed: Ratings) -> Fit:
        """Propagate from the items that a removed user likes. Their own embedding is 0."""
        counts, p = removed.liked().user_count, self.user_factors.copy()
        users = np.flatnonzero(counts)
        p[users] = positives(removed)[users] @ self.sent / np.sqrt(counts[users, None])
        return replace(self, user_factors=p)
