"""How well a detector tells fake users from genuine ones."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from shillbench.core.arrays import Flags, Floats
from shillbench.core.storage import Columns
from shillbench.data.dataset import Dataset, Intent
from shillbench.data.profiles import Profiles
from shillbench.defences.base import Detector

if TYPE_CHECKING:
    from shillbench.graph.features import Features


class Quality(NamedTuple):
    """A figure is NaN where there are no fakes, or no genuine users, to measure it on."""

    auc: float
    """The chance that a fake scores above a genuine user, a tie counting half.

    Genuine users with no training rating are left out: no detector earns credit for those.
    """
    average_precision: float
    """The mean over the fakes of the share of fakes among users who score at least as high."""
    recall: float
    false_positive_rate: float
    precision: float
    """The share of fakes among the flagged users, or NaN if nobody is flagged."""
    f1: float

    @classmethod
    def of(cls, scores: Floats, is_fake: Flags, threshold: float) -> "Quality":
        fakes, genuine = np.sort(scores[is_fake]), np.sort(scores[~is_fake & (scores > -np.inf)])
        below, up_to = np.searchsorted(genuine, fakes), np.searchsorted(genuine, fakes, "right")
        found = len(fakes) - np.searchsorted(fakes, fakes)
        caught, false_alarms = (int(np.sum(own > threshold)) for own in (fakes, genuine))
        return cls(
            _ratio((below + up_to).sum() / 2, len(fakes) * len(genuine)),
            _ratio((found / (found + len(genuine) - below)).sum(), len(fakes)),
            _ratio(caught, len(fakes)),
            _ratio(false_alarms, int(np.sum(~is_fake))),
            _ratio(caught, caught + false_alarms),
            _ratio(2 * caught, caught + false_alarms + len(fakes)) if len(fakes) else np.nan,
        )


def measure_detection(
    dataset: Dataset,
    detectors: Mapping[str, Detector],
    intent: Intent,
    fakes: Sequence[Profiles],
    features: "Features | None" = None,
) -> Columns:
    """One row per detector and target. `fakes` has the profiles of each of the target groups."""
    train = dataset.train
    names, targets, figures = [], [], []
    for name, detector in detectors.items():
        if detector.needs_times:
            train.times_for(f"The detector {name}")
        for profiles, group in zip(fakes, dataset.target_groups(intent), strict=True):
            scores = detector.screen(train.joined(profiles), features)
            is_fake = np.arange(len(scores)) >= len(train.users)
            names += [name] * len(group)
            targets += train.items[group].tolist()
            figures += [Quality.of(scores, is_fake, detector.threshold)] * len(group)
    columns = np.array(figures, np.float64).reshape(-1, len(Quality._fields)).T
    return {
        "detector": np.array(names, np.str_),
        "target": np.array(targets, np.str_),
        **dict(zip(Quality._fields, columns, strict=True)),
    }


def _ratio(total: float, count: int) -> float:
    return float(total / count) if count else np.nan
