"""Choose fillers greedily, by their first-order effect on the target in a bias-only model.

In a push, a filler at the bottom of the scale helps in two ways. It lowers the fake user's bias, so
that their top rating raises the target's bias more. And it lowers the filler's own bias, which
matters if the filler competes with the target for the top k. Both effects diminish as more fakes
rate the item, the faster the fewer genuine ratings it has. A nuke is the mirror image.
"""

from typing import NamedTuple

import numpy as np

from shillbench.attacks.base import Attack, Brief
from shillbench.core.arrays import Counts, Floats, positions
from shillbench.data.profiles import Profiles
from shillbench.models.shared.biases import ITEM_DAMPING, USER_DAMPING, Biases


class Strategy(NamedTuple):
    """The parameters that the bias model cannot determine. Surrogate refits choose them."""

    demotion: float = 0.3
    """The weight of lowering competing items, relative to lowering the fake user's bias."""
    variety: float = 0.0
    """The sd of a random factor on each gain. Latent factors explain away identical profiles."""
    agreement: float = 0.0
    """The share of fillers, the best liked, that go one level up, so as to correlate with users."""


def greedy_profiles(
    attack: Attack, brief: Brief, biases: Biases, competition: Floats, strategy: Strategy
) -> Profiles:
    """Each fake user in turn takes the fillers with the largest gain. O(fake users x pool).

    `competition` is each item's weight as a competitor of the target for the top k.
    """
    known, rng = brief.known, brief.stream("variety")
    sign = 1 if attack.intent == "push" else -1
    extreme, milder = known.levels[::sign].take([0, 1], mode="clip")
    pool = brief.best(sign * biases.item, brief.pool)
    counts = np.minimum(brief.fillers, len(pool))

    # The derivatives of a fake user's bias by one rating, and of the target's bias by theirs.
    user_slope = 1 / (counts.mean() + len(brief.targets) + USER_DAMPING)
    target_slope = np.mean(1 / (known.item_count[brief.targets] + brief.count + ITEM_DAMPING))
    user_bias = sign * (biases.mean - extreme) * counts.mean() * user_slope
    residual = sign * (biases.mean + biases.item[pool] - extreme) - user_bias
    genuine, weight = known.item_count[pool] + ITEM_DAMPING, strategy.demotion * competition[pool]

    damped_count, items, values = genuine.copy(), [], []
    for count in counts.tolist():
        change = residual * genuine / (damped_count + 1)
        gain = change * (user_slope * target_slope + weight / damped_count)
        gain *= 1 + strategy.variety * rng.standard_normal(len(pool))
        best = _largest(gain, count)
        damped_count[best] += 1
        items.append(pool[best])
        values.append(np.where(np.arange(count) < strategy.agreement * count, milder, extreme))
    user = np.repeat(positions(brief.count), counts)
    return attack.profiles(brief, user, np.concatenate(items), np.concatenate(values))


def _largest(values: Floats, count: int) -> Counts:
    """The indices of the `count` largest, ascending. Unlike argpartition, ties are stable."""
    if not count:
        return np.zeros(0, np.int64)
    places = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return np.sort(places[np.argsort(-values[places], kind="stable")[:count]])
