"""What every detector and every limit on exposure must do."""

from collections.abc import Iterator

import numpy as np

from shillbench.defences.base import Defence, Detector, ExposureLimit
from shillbench.testing.attacks import sample_dataset, sample_features
from shillbench.testing.faults import faults_in


def check_defence(defence: Defence) -> list[str]:
    """One sentence for each way in which a defence breaks the contract; empty if it passes."""
    if isinstance(defence, Detector):
        return faults_in([("With ratings from 1 to 5", _detector_faults(defence))])
    assert isinstance(defence, ExposureLimit)
    return faults_in([("With up to 10,000 positives", _limit_faults(defence))])


def _limit_faults(limit: ExposureLimit) -> Iterator[str]:
    """What the proof of `hit_ratio_bound` rests on."""
    counts = np.arange(10_001)
    quotas = np.asarray(limit.quotas(counts))
    if quotas.shape != counts.shape or quotas.dtype.kind not in "iu" or quotas.min() < 0:
        yield "`quotas` must return an array with a whole number, 0 or more, for each count."
    elif (quotas[1:] < quotas[:-1]).any():
        yield "A quota fell as the count grew, so `hit_ratio_bound` would not hold."
    elif not np.array_equal(limit.quotas(counts[99::-3]), quotas[99::-3]):
        yield "A quota depends on other items' counts, so `hit_ratio_bound` would not hold."


def _detector_faults(detector: Detector) -> Iterator[str]:
    """`screen` itself refuses scores of the wrong shape, or that are not finite."""
    ratings = sample_dataset([1, 2, 3, 4, 5]).train
    features = sample_features() if detector.needs_graph else None
    if not np.array_equal(detector.screen(ratings, features), detector.screen(ratings, features)):
        yield "Two runs gave different scores. Draw from a fixed seed."
