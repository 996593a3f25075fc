"""A model under a limit on exposure, and the bound on the hit ratio that the limit gives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from shillbench.core.arrays import Counts, Floats, Keys
from shillbench.core.randomness import key, mix
from shillbench.data.ratings import Ratings
from shillbench.defences.base import Defence, ExposureLimit
from shillbench.defences.shared.defended import WithDefences, defences_of
from shillbench.models.base import EvaluationSet, Fit, Injection, Model, Result


class Limited(WithDefences):
    """Has the scores of `inner`. The lists differ by k, so `evaluation/limited.py` makes them."""

    inner: Model
    limit: ExposureLimit

    @property
    def predicts_ratings(self) -> bool:  # type: ignore[override]
        return self.inner.predicts_ratings

    @property
    def needs_times(self) -> bool:  # type: ignore[override]
        return self.inner.needs_times

    @property
    def defences(self) -> tuple[Defence, ...]:  # type: ignore[override]
        return (*defences_of(self.inner), self.limit)

    @property
    def seeded(self) -> bool:  # type: ignore[override]
        return self.inner.seeded

    @property
    def reuses_work(self) -> bool:  # type: ignore[override]
        return self.inner.reuses_work

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        return self.inner.fit(ratings, seed)

    def refit(
        self, clean: Ratings, injections: Iterable[Injection], eval_set: EvaluationSet, seed: int
    ) -> Iterator[Result]:
        raise TypeError("These ranks would ignore the limit on exposure. Use `measure_cell`.")


@dataclass(frozen=True)
class Quotas:
    """A limit's quotas for the `measured` ones of all the genuine `users`."""

    limit: ExposureLimit
    measured: int
    users: int

    def of(self, positives: Counts, item_keys: Keys) -> Counts:
        """A sample of users gets its share of each quota, rounded up or down by the item's id.

        Always rounding down would give a small sample no tail item at all.
        """
        whole = np.clip(self.limit.quotas(positives), 0, self.users).astype(np.int64)
        offset = mix(item_keys, key(0, "quota")) % np.uint64(self.users)
        quotas: Counts = (whole * self.measured + offset.astype(np.int64)) // self.users
        return quotas

    def bound(self, positives: Counts, item_keys: Keys, eligible: Counts) -> Floats:
        """The highest hit ratio of items with these positives, among their `eligible` users."""
        lists = np.minimum(self.of(positives, item_keys), eligible)
        return np.where(eligible > 0, lists / np.maximum(eligible, 1), np.nan)
