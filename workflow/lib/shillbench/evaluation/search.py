"""Search for the fewest fake accounts with which an attack puts a target in enough lists."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from math import sqrt
from typing import TYPE_CHECKING

import numpy as np

from shillbench.attacks.shared.budget import MAX_SIZE
from shillbench.core.arrays import Floats, Index
from shillbench.core.storage import Columns
from shillbench.data.dataset import Dataset
from shillbench.data.profiles import Profiles
from shillbench.defences.base import Detector
from shillbench.defences.shared.limited import Limited, Quotas
from shillbench.evaluation.bound import COLUMNS, fewest_accounts
from shillbench.evaluation.cell import Resume, measure_cell
from shillbench.evaluation.detection import measure_detection
from shillbench.models.base import Model

if TYPE_CHECKING:
    from shillbench.graph.features import Features

PRECISION = 1.2
"""The count that is found is at most this many times the lowest that was not ruled out."""
DOUBLINGS = 6
"""Without a detector, the search starts this many doublings below the ceiling."""
UNSTEADY = 0.1
"""A fall of the hit ratio by this share of the reach, with more accounts, is worth a remark."""
NOTICED, FALSE_ALARMS = 0.5, 0.05
"""A detector notices an attack if it flags this share of its accounts, and few genuine users."""

Forge = Callable[[Dataset, list[int]], list[Profiles]]
"""The profiles for each of a dataset's targets, given how many each is to have."""


@dataclass
class Search:
    """Doubling and then bisection, for one target."""

    reach: float
    least: int
    """Fewer accounts are known not to be enough."""
    start: int
    ceiling: int
    tried: dict[int, float] = field(default_factory=dict)
    """The hit ratio at each count so far."""

    @property
    def found(self) -> int | None:
        """The lowest count that was enough."""
        return min((n for n, hit in self.tried.items() if hit >= self.reach - 1e-12), default=None)

    def next_count(self) -> int | None:
        """None once the search is over."""
        found, most = self.found, max(self.tried, default=0)
        if found is None:
            count = min(max(2 * most, self.start, self.least), self.ceiling)
            return count if count > most and count >= self.least else None
        low = max([self.least, *(count + 1 for count in self.tried if count < found)])
        return int(sqrt(low * found)) if found > PRECISION * low else None

    def is_steady(self) -> bool:
        """Whether the hit ratio rose with the count, as far as was seen."""
        hits = np.array([self.tried[count] for count in sorted(self.tried)])
        return not (np.maximum.accumulate(hits) - hits > UNSTEADY * self.reach).any()


@dataclass(frozen=True, eq=False)
class AccountSearch:
    """One attack on one model. Each push target is attacked on its own."""

    dataset: Dataset
    model: Model
    forge: Forge
    clean: Columns
    """The table of `measure_clean`."""
    k: int
    reach: float
    ceiling: int
    has_detector: bool
    """A detector may catch large attacks and miss small ones, so the search then starts at 1."""

    def run(
        self,
        detectors: Mapping[str, Detector],
        features: "Features | None" = None,
        resume: Resume | None = None,
    ) -> Columns:
        """One row for each target. `detectors` are tried on the profiles that were enough."""
        targets = self.dataset.targets["push"]
        before = self._measure(targets, [Profiles.of(0, [], [], [])] * len(targets))
        start = 1 if self.has_detector else self.ceiling >> DOUBLINGS
        least = np.nan_to_num(self._least(before)).clip(1).astype(int).tolist()
        searches = [
            Search(self.reach, own, start, self.ceiling, {0: hit})
            for own, hit in zip(least, before["hit_ratio"].tolist(), strict=True)
        ]
        enough: dict[int, Profiles] = {}
        # The targets advance together, so that attacks and models share work between them.
        while due := {n: count for n, own in enumerate(searches) if (count := own.next_count())}:
            fakes = self.forge(self._with(targets[list(due)]), list(due.values()))
            hits = self._measure(targets[list(due)], fakes, resume)["hit_ratio"].tolist()
            for (n, count), profiles, hit in zip(due.items(), fakes, hits, strict=True):
                searches[n].tried[count] = hit
                if searches[n].found == count:
                    enough[n] = profiles
        noticed = {
            n: self._noticed(targets[n : n + 1], own, detectors, features)
            for n, own in enough.items()
        }
        return {
            **{name: before[name] for name in ("target", "k", "band", "target_ratings")},
            "accounts": np.array(
                [self.ceiling if own.found is None else own.found for own in searches]
            ),
            "reached": np.array([own.found is not None for own in searches], np.int64),
            "hit_ratio_before": before["hit_ratio"],
            "hit_ratio": np.array(
                [
                    max(own.tried.values()) if own.found is None else own.tried[own.found]
                    for own in searches
                ]
            ),
            "steady": np.array([own.is_steady() for own in searches], np.int64),
            "guaranteed": self._least(self._with_held_out(before)),
            "noticed_by": np.array([noticed.get(n, "") for n in range(len(targets))], np.str_),
            "refits": np.array([len(own.tried) - 1 for own in searches]),
        }

    def _with(self, targets: Index) -> Dataset:
        return replace(self.dataset, targets={"push": targets}, together=False)

    def _measure(
        self, targets: Index, fakes: list[Profiles], resume: Resume | None = None
    ) -> Columns:
        cell = self._with(targets), self.model
        return measure_cell(*cell, "push", fakes, self.clean, [self.k], "none", resume)

    def _least(self, rows: Columns) -> Floats:
        """For each target, the fewest accounts that a limit on exposure allows. NaN without one."""
        if not isinstance(self.model, Limited):
            return np.full(len(rows["target"]), np.nan)
        users = len(self.dataset.train.users)
        quotas = Quotas(self.model.limit, len(self.dataset.audience), users)
        each = ({name: rows[name][[n]] for name in COLUMNS} for n in range(len(rows["target"])))
        found = [fewest_accounts(own, quotas, self.reach) for own in each]
        return np.fmin(np.array(found, np.float64), MAX_SIZE * users + 1)

    def _with_held_out(self, rows: Columns) -> Columns:
        """A deployed model also trains on the held-out ratings, which raise the targets' quotas."""
        test, targets = self.dataset.test, self.dataset.targets["push"]
        measured = test.where(np.isin(test.user, self.dataset.audience))
        return rows | {
            "target_positives": rows["target_positives"] + test.liked().item_count[targets],
            "users": rows["users"] - measured.item_count[targets],
        }

    def _noticed(
        self,
        target: Index,
        fakes: Profiles,
        detectors: Mapping[str, Detector],
        features: "Features | None",
    ) -> str:
        found = measure_detection(self._with(target), detectors, "push", [fakes], features)
        noticed = (found["recall"] >= NOTICED) & (found["false_positive_rate"] <= FALSE_ALARMS)
        return ", ".join(found["detector"][noticed].tolist())
