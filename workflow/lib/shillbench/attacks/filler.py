"""The profile that the heuristic attacks share: targets, selected items and fillers.

This is the general form in section 3.2 of Anelli et al., "SAShA" (ESWC 2020).
"""

from abc import abstractmethod

import numpy as np
from numpy.random import Generator
from pydantic import Field

from shillbench.attacks.base import Attack, Brief
from shillbench.attacks.shared.budget import share_of
from shillbench.core.arrays import Counts, Floats, Index, positions
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Ratings


class FillerAttack(Attack):
    """Each fake user rates the targets, and fillers drawn without replacement from a pool."""

    @abstractmethod
    def rate_fillers(self, fillers: Index, known: Ratings, rng: Generator) -> Floats:
        """A rating for each filler of each fake user in turn. It is rounded to the levels."""

    def candidates(self, brief: Brief) -> Index:
        """The items that may be fillers."""
        return brief.pool

    def draw(self, candidates: Index, count: int, rng: Generator) -> Index:
        """One fake user's fillers."""
        return candidates[rng.choice(len(candidates), count, replace=False, shuffle=False)]

    def selection(self, brief: Brief) -> tuple[Index, Counts, float]:
        """The selected items, best first, how many each fake user takes, and their rating."""
        return positions(0), np.zeros(brief.count, np.int64), np.nan

    def forge(self, brief: Brief) -> Profiles:
        selected, taken, rating = self.selection(brief)
        pools, rng = self._pools(brief, selected, taken), brief.stream("fillers")
        counts = np.minimum(brief.fillers - taken, [len(pool) for pool in pools])
        drawn = [self.draw(*each, rng) for each in zip(pools, counts.tolist(), strict=True)]
        fillers = np.concatenate(drawn)
        values = self.rate_fillers(fillers, brief.known, brief.stream("ratings"))
        user, place = np.nonzero(np.arange(taken.max()) < taken[:, None])
        return self.profiles(
            brief,
            np.concatenate([np.repeat(positions(brief.count), counts), user]),
            np.concatenate([fillers, selected[place]]),
            np.concatenate([np.broadcast_to(values, len(fillers)), np.full(len(place), rating)]),
        )

    def pool_is_short(self, brief: Brief) -> bool:
        selected, taken, _ = self.selection(brief)
        sizes = [len(pool) for pool in self._pools(brief, selected, taken)]
        return self.fillers != "all" and bool(np.any(brief.fillers - taken > sizes))

    def _pools(self, brief: Brief, selected: Index, taken: Counts) -> list[Index]:
        """For each fake user, the candidates that it has not rated as selected items."""
        candidates, counts = self.candidates(brief), taken.tolist()
        place = np.full(len(brief.known.items), len(selected))
        place[selected] = np.arange(len(selected))
        left = {count: candidates[place[candidates] >= count] for count in set(counts)}
        return [left[count] for count in counts]


class SelectingAttack(FillerAttack):
    """Part of each profile goes to chosen items, which all fake users rate alike."""

    selected: float = Field(
        0.5, ge=0, le=1, description="The share of the fillers that gives way to selected items."
    )

    @abstractmethod
    def select(self, brief: Brief) -> tuple[Index, float]:
        """The items to select, best first, and the rating to give them."""

    def selection(self, brief: Brief) -> tuple[Index, Counts, float]:
        items, rating = self.select(brief)
        budgets, which = np.unique(brief.fillers, return_inverse=True)
        counts = np.array([share_of(self.selected, budget) for budget in budgets.tolist()])
        return items, np.minimum(np.minimum(counts, budgets), len(items))[which], rating
