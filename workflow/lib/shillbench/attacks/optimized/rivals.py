"""Fillers chosen for what they do to a target's lead, to first order in a model of biases.

Say the target is pushed. A filler at the bottom of the scale helps it twice. It makes the fake
user look harsh, so that their top rating of the target counts for more; and it lowers the filler,
which matters if that is a rival for the same top places. Both effects fade as more fake users
rate the same item, the sooner the fewer genuine ratings it has. A nuke is the mirror image.
"""

from typing import NamedTuple

import numpy as np

from shillbench.attacks.base import Attack, Brief
from shillbench.core.arrays import Counts, Floats, positions
from shillbench.data.ratings import Profiles
from shillbench.models.shared.biases import ITEM_DAMPING, USER_DAMPING, Biases


class Tactic(NamedTuple):
    """What a model of biases cannot tell, and refits must."""

    pressure: float = 0.3
    """The weight of lowering rivals, against that of looking harsh."""
    variety: float = 0.0
    """The sd of a random factor on each gain. Latent factors explain away identical profiles."""
    agreement: float = 0.0
    """The share of fillers, the best liked, that go one level up, so as to correlate with users."""


def against_rivals(
    attack: Attack, brief: Brief, biases: Biases, rivalry: Floats, tactic: Tactic
) -> Profiles:
    """Each fake user in turn takes the fillers of most gain. O(fake users x pool)."""
    known, rng = brief.known, brief.stream("variety")
    sign = 1 if attack.intent == "push" else -1
    extreme, milder = known.levels[::sign].take([0, 1], mode="clip")
    pool = brief.best(sign * biases.item, brief.pool)
    counts = np.minimum(brief.fillers, len(pool))

    # The derivatives of a fake user's bias by one rating, and of the target's bias by theirs.
    dilution = 1 / (counts.mean() + len(brief.targets) + USER_DAMPING)
    leverage = np.mean(1 / (known.item_count[brief.targets] + brief.count + ITEM_DAMPING))
    harshness = sign * (biases.mean - extreme) * counts.mean() * dilution
    surprise = sign * (biases.mean + biases.item[pool] - extreme) - harshness
    genuine, worth = known.item_count[pool] + ITEM_DAMPING, tactic.pressure * rivalry[pool]

    inertia, items, values = genuine.copy(), [], []
    for count in counts.tolist():
        gain = surprise * genuine / (inertia + 1) * (dilution * leverage + worth / inertia)
        gain *= 1 + tactic.variety * rng.standard_normal(len(pool))
        best = _largest(gain, count)
        inertia[best] += 1
        items.append(pool[best])
        values.append(np.where(np.arange(count) < tactic.agreement * count, milder, extreme))
    user = np.repeat(positions(brief.count), counts)
    return attack.profiles(brief, user, np.concatenate(items), np.concatenate(values))


def _largest(values: Floats, count: int) -> Counts:
    """The places of the `count` largest, ascending. Unlike argpartition, it fixes who wins ties."""
    if not count:
        return np.zeros(0, np.int64)
    places = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return np.sort(places[np.argsort(-values[places], kind="stable")[:count]])
