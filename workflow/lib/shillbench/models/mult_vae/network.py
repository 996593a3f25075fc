"""Mult-VAE's loss and its fit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from shillbench.core.arrays import Floats, Index, Rows, Singles
from shillbench.core.randomness import key, uniform, uniform_rows
from shillbench.data.ratings import Ratings
from shillbench.models.base import BLOCK_SCORES, Fit
from shillbench.models.mult_vae import MultVae
from shillbench.models.shared.factors import FactorFit
from shillbench.models.shared.neural.pairs import Pairs
from shillbench.models.shared.neural.training import Network, Tensor, Weights
from shillbench.models.shared.positives import positives


class Autoencoder(Network):
    """The input is sparse. Only the last layer costs users x items."""

    model: MultVae

    def __init__(self, model: MultVae, liked: Ratings, seed: int) -> None:
        super().__init__(model, liked, seed)
        self.users = np.flatnonzero(liked.user_count).astype(np.int32)
        hidden, factors = model.hidden, model.factors
        sd = (2 / (len(liked.items) + hidden)) ** 0.5
        self.learn(
            inputs=self.embedding(liked.item_keys, "inputs", hidden, sd),
            input_bias=np.zeros(hidden),
            encoder=self.layer("encoder", hidden, 2 * factors),
            encoder_bias=np.zeros(2 * factors),
            decoder=self.layer("decoder", factors, hidden),
            decoder_bias=np.zeros(hidden),
            outputs=self.embedding(liked.item_keys, "outputs", hidden, sd),
            output_bias=np.log(liked.item_count + 1),
        )

    def steps(self, epoch: int) -> Iterator[Iterator[Tensor]]:
        liked, dropout = self.liked, self.model.dropout
        kept = uniform(self.draws(self.keys, "dropout", epoch)) >= dropout
        values = kept / (np.sqrt(liked.user_count[liked.user]) * (1 - dropout))
        inputs = liked.by_user._replace(value=values)
        block = max(1, BLOCK_SCORES // len(liked.items))
        for batch in self.batches(liked.user_keys[self.users], epoch):
            yield (
                self._loss(inputs, self.users[batch[first : first + block]], epoch)
                for first in range(0, len(batch), block)
            )

    def _loss(self, inputs: Rows, users: Index, epoch: int) -> Tensor:
        model, w, own = self.model, self.weights, inputs.take(users)
        pairs = Pairs(own.row(), own.column, (len(users), len(self.liked.items)), model.device)
        hidden = pairs.times(self.tensor(own.value.astype(np.float32)), w["inputs"])
        hidden = torch.tanh(hidden + w["input_bias"])
        mean, log_variance = torch.addmm(w["encoder_bias"], hidden, w["encoder"]).chunk(2, dim=1)
        salt = key(self.seed, "codes", epoch)
        shares = self.tensor(uniform_rows(self.liked.user_keys[users], salt, model.factors))
        code = mean + torch.special.ndtri(shares).float() * torch.exp(log_variance / 2)
        hidden = torch.tanh(torch.addmm(w["decoder_bias"], code, w["decoder"]))
        logits = torch.nn.functional.linear(hidden, w["outputs"], w["output_bias"])
        places = pairs.row * logits.shape[1] + pairs.column
        likelihood = logits.log_softmax(1).view(-1).index_select(0, places).sum()
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
        return model.beta * divergence - likelihood

    def fitted(self, weights: Weights) -> Fit:
        p, bias = _decoded(weights, self.liked), weights["output_bias"].astype(np.float64)
        return _AutoencoderFit(np.zeros(len(p)), bias, p, weights["outputs"], weights)


def _decoded(w: Weights, ratings: Ratings) -> Singles:
    """Each user's last hidden layer, from the mean of their code."""
    lengths = np.sqrt(np.maximum(ratings.liked().user_count, 1))[:, None]
    hidden: Floats = np.tanh(positives(ratings) @ w["inputs"] / lengths + w["input_bias"])
    mean = (hidden @ w["encoder"] + w["encoder_bias"])[:, : len(w["decoder"])]
    return np.asarray(np.tanh(mean @ w["decoder"] + w["decoder_bias"]), np.float32)


@dataclass(frozen=True, eq=False)
class _AutoencoderFit(FactorFit):
    weights: Weights

    def fold_in(self, removed: Ratings) -> Fit:
        """Encode the removed users' likes, as anyone's."""
        is_removed = removed.user_count[:, None] > 0
        p = np.where(is_removed, _decoded(self.weights, removed), self.user_factors)
        return replace(self, user_factors=p)
