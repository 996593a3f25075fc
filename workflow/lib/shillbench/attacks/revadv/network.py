"""The surrogate: weighted matrix factorisation, fitted by Adam and differentiated through it."""

from typing import Any, NamedTuple

import torch

from shillbench.attacks.revadv.loss import Loss
from shillbench.core.arrays import Flags, Index, Rows, Singles, positions
from shillbench.core.ranking import rank_targets
from shillbench.models.shared.neural.training import Tensor

RATE, DECAY, SQUARE_DECAY, EPSILON = 0.01, 0.9, 0.999, 1e-8
"""Adam's."""
SCORES = 2**18
"""About how many scores are held at once."""


class Outcome(NamedTuple):
    """What one set of fake profiles does to the surrogate."""

    hits: float
    """How many lists have a target, of the users who lack it, summed over the targets."""
    log_likelihood: float
    """The log-softmax of each target's score, summed over the targets and the genuine users."""
    gradient: Singles
    """Of the log-likelihood: fakes x items."""


class Surrogate(NamedTuple):
    """Every fit starts from `initial`, whose rows are ordered as in `Loss`."""

    genuine: Rows
    targets: Index
    initial: Singles
    epochs: int
    unrolled: int
    top_k: int

    def outcome(self, fakes: Flags) -> Outcome:
        """Fit with these fake users, and differentiate through the last `unrolled` epochs."""
        loss, clicks = Loss(self.genuine, fakes), torch.tensor(fakes, dtype=torch.float32)
        clicks.requires_grad_()
        factors = torch.tensor(self.initial)
        mean, square = torch.zeros_like(factors), torch.zeros_like(factors)
        for step in range(1, self.epochs + 1):
            with torch.set_grad_enabled(step > self.epochs - self.unrolled):
                gradient = _Gradient.apply(factors, clicks, loss)
                mean = mean.lerp(gradient, 1 - DECAY)
                square = square.lerp(gradient.square(), 1 - SQUARE_DECAY)
                correction = (1 - SQUARE_DECAY**step) ** 0.5
                rate = RATE * correction / (1 - DECAY**step)
                factors = factors.addcdiv(mean, square.sqrt() + EPSILON * correction, value=-rate)
        hits, log_likelihood, slope = self._objective(factors.detach(), loss.items)
        [gradient] = torch.autograd.grad(factors, clicks, slope)
        return Outcome(hits, log_likelihood, gradient.numpy())

    def _objective(self, factors: Tensor, items: int) -> tuple[float, float, Tensor]:
        """The hits, the log-likelihood and its gradient. O(users x items x factors)."""
        hits, log_likelihood, slope = 0.0, 0.0, torch.zeros_like(factors)
        users, block = positions(len(self.genuine.start) - 1), max(SCORES // items, 64)
        targets = torch.tensor(self.targets, dtype=torch.int64)
        for first in range(0, len(users), block):
            own = self.genuine.take(users[first : first + block])
            rows = slice(items + first, items + first + len(own.start) - 1)
            scores = factors[rows] @ factors[:items].T
            ranks = rank_targets(scores.double().numpy(), own, self.targets, self.top_k)
            is_hit, fans = ranks.hits(self.top_k), own.transposed(items).take(self.targets)
            is_hit[fans.column, fans.row()] = 0
            hits += float(is_hit.sum())
            logs = scores.log_softmax(1)
            log_likelihood += float(logs[:, targets].sum(dtype=torch.float64))
            of_scores = logs.exp_().mul_(-len(targets))
            of_scores[:, targets] += 1
            slope[rows] = of_scores @ factors[:items]
            slope[:items].addmm_(of_scores.T, factors[rows])
        return hits, log_likelihood, slope


class _Gradient(torch.autograd.Function):  # type: ignore[misc]
    """The loss's gradient, as a function of the factors and of the fake users' clicks."""

    @staticmethod
    def forward(context: Any, factors: Tensor, clicks: Tensor, loss: Loss) -> Tensor:
        context.factors, context.loss = factors.detach().numpy(), loss
        # PyTorch aligns its arrays to cache lines, which makes the kernels a quarter faster.
        gradient = torch.empty_like(factors)
        loss.gradient(context.factors, gradient.numpy())
        return gradient

    @staticmethod
    def backward(context: Any, vector: Tensor) -> tuple[Tensor, Tensor, None]:
        given, of_factors = (context.factors, vector.contiguous().numpy()), None
        if context.needs_input_grad[0]:
            of_factors = torch.empty(vector.shape)
            context.loss.hessian_product(*given, of_factors.numpy())
        return of_factors, torch.from_numpy(context.loss.mixed_product(*given)), None
