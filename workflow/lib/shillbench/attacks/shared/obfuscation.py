"""Noise injection, user shifting and target shifting, which disguise any attack's profiles.

The two shifts are in table 1 of doi:10.1155/2018/8174603.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from shillbench.attacks.base import Attack, Brief
from shillbench.data.profiles import Profiles


def obfuscated(fakes: Profiles, attack: Attack, brief: Brief) -> Profiles:
    """The profiles with other ratings, or on clicks and counts with some other fillers."""
    if not brief.known.explicit:
        return _swapped(fakes, attack.noise, brief) if attack.noise else fakes
    if not (attack.noise or attack.user_shift or attack.target_shift):
        return fakes
    known = brief.known
    noise = brief.stream("noise").normal(0, attack.noise, len(fakes.value))
    offset = brief.stream("user shift").normal(0, attack.user_shift, fakes.count)
    noisy = known.rounded(fakes.value + noise + offset[fakes.user])

    is_shifted = brief.stream("target shift").random(fakes.count) < attack.target_shift
    step = -1 if attack.intent == "push" else 1
    level = np.searchsorted(known.levels, fakes.value) + step * is_shifted[fakes.user]
    shifted = known.levels.take(level, mode="clip")
    return replace(fakes, value=np.where(np.isin(fakes.item, brief.targets), shifted, noisy))


def _swapped(fakes: Profiles, share: float, brief: Brief) -> Profiles:
    """Swap that share of each profile's fillers for items that it lacks, drawn by popularity."""
    rng, item, start = brief.stream("noise"), fakes.item.copy(), fakes.by_user().start
    # Items without ratings come last, when a profile holds nearly all the others.
    popularity = brief.known.item_count + 1e-9
    popularity /= popularity.sum()
    is_filler = ~np.isin(item, brief.targets)
    for first, end in pairwise(start):
        fillers = rng.permutation(first + np.flatnonzero(is_filler[first:end]))
        fillers = fillers[: int(share * len(fillers) + rng.random())]
        taken = np.union1d(item[first:end], brief.targets)
        count = min(len(fillers) + len(taken), len(popularity))
        drawn = rng.choice(len(popularity), count, replace=False, p=popularity)
        drawn = drawn[~np.isin(drawn, taken)][: len(fillers)]
        item[fillers[: len(drawn)]] = drawn
    return Profiles.of(fakes.count, fakes.user, item, fakes.value, fakes.time)
