"""Noise injection, user shifting and target shifting, which disguise any attack's profiles.

The two shifts are in table 1 of doi:10.1155/2018/8174603.
"""

from dataclasses import replace

import numpy as np

from shillbench.attacks.base import Attack, Brief
from shillbench.data.ratings import Profiles


def obfuscated(fakes: Profiles, attack: Attack, brief: Brief) -> Profiles:
    """The same items, with ratings changed as the attack's settings ask."""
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
