"""Each fake of `mimic` is made of genuine profiles."""

import numpy as np
import pytest

from shillbench.attacks.mimic import Mimic
from tests.attacks.cases import forged, sample
from tests.samples import dense

DATASET = sample()
TABLE, TARGET = dense(DATASET.train), DATASET.targets["push"][0]


def sources(profile):
    """The genuine users who have all of a fake's fillers, with the same ratings."""
    fillers = {item: value for item, value in profile.items() if item != TARGET}
    return np.flatnonzero((TABLE[:, list(fillers)] == list(fillers.values())).all(axis=1))


@pytest.mark.parametrize("splice", [1, 3])
def test_a_fake_is_a_share_of_one_profile_or_of_several(splice):
    fakes = forged(DATASET, Mimic(splice=splice), 5)[0]
    whole = np.mean([len(sources(profile)) > 0 for profile in fakes])
    assert whole == 1 if splice == 1 else whole < 0.3
    counts = DATASET.train.user_count
    mean = np.mean([len(profile) - 1 for profile in fakes])
    assert mean == pytest.approx(0.7 * counts[counts >= 5].mean(), rel=0.15)


def test_the_audience_is_those_who_like_the_target():
    def from_fans(source):
        fakes = forged(DATASET, Mimic(source=source, keep=1), 1)[0]
        return np.mean([(TABLE[sources(profile), TARGET] > 3).any() for profile in fakes])

    assert from_fans("everyone") < 0.5 < from_fans("audience") == 1
