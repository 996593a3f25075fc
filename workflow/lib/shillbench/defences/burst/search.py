"""Rings of the new accounts that vote for an item in one window, if nothing honest explains it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Flags, Index, Rows, starts
from shillbench.data.ratings import DAY, Ratings
from shillbench.defences.burst import explanations
from shillbench.defences.burst.arrivals import Arrivals
from shillbench.defences.burst.lengths import Lengths
from shillbench.defences.burst.windows import Timeline, Window, evidence, windows
from shillbench.defences.shared.rings import MIN_EVIDENCE, Ring, Search, votes

SPANS = DAY * 2.0 ** np.arange(-5, 6)
"""The lengths of the windows: from 45 minutes to 32 days."""


def searches(ratings: Ratings) -> Iterator[Search]:
    """One for the high votes and one for the low ones. None without times."""
    if ratings.time is None or ratings.period is None:
        return
    arrivals = Arrivals.of(ratings, ratings.time)
    for high in (True, False):
        if (voted := votes(ratings, high)).any():
            voters, others = (arrivals.by_item(ratings, ratings.time, v) for v in (voted, ~voted))
            yield Bursts(arrivals, high, _candidates(arrivals, voters, others))


class Candidate(NamedTuple):
    """A window's voters, as users, and how many voters could be honest."""

    window: Window
    voters: Index
    expected: float


class Bursts:
    """A `Search` among the windows that have evidence against them."""

    def __init__(self, arrivals: Arrivals, high: bool, candidates: Iterator[Candidate]) -> None:
        self.arrivals, self.high = arrivals, high
        self.candidates: dict[int, list[Candidate]] = defaultdict(list)
        for candidate in candidates:
            self.candidates[candidate.window.item].append(candidate)

    def __call__(self, items: Index, assigned: Flags) -> list[Ring]:
        return [
            max((self._ring(one, assigned) for one in found), key=lambda ring: ring.evidence)
            for item in items.tolist()
            if (found := self.candidates.get(item))
        ]

    def _ring(self, candidate: Candidate, assigned: Flags) -> Ring:
        window, members = candidate.window, candidate.voters[~assigned[candidate.voters]]
        size = window.end - window.first
        left = size - len(candidate.voters) + len(members)
        strength = evidence(len(members), left, candidate.expected)
        description = f"are among {size:,} new accounts that arrived together"
        return Ring(strength, window.item, self.high, members, description)


def _candidates(arrivals: Arrivals, voters: Rows, others: Rows) -> Iterator[Candidate]:
    """The windows that keep some evidence. `others` has the ratings that are no such vote."""
    delays, found, new_per_old = arrivals.delays(voters), [], {}
    for span in SPANS.tolist():
        is_new = delays <= span
        new = Rows(starts(is_new.view(np.int8))[voters.start], voters.column[is_new], delays[:0])
        found += windows(arrivals, new, Lengths.of(new, len(arrivals.time)), span)
        new_per_old[span] = len(new.column) / max(len(delays) - len(new.column), 1)
    votes_per_dissent = len(voters.column) / max(len(others.column), 1)
    for item, own in groupby(sorted(found), lambda window: window.item):
        voted, dissented = Timeline.of(voters, item), Timeline.of(others, item)
        for window in own:
            accounts = voted.new(arrivals, window)
            expected = max(
                window.expected,
                explanations.by_news(arrivals, window, voted, new_per_old[window.span]),
                explanations.by_exposure(len(dissented.new(arrivals, window)), votes_per_dissent),
                explanations.by_onboarding(arrivals, window, len(accounts)),
            )
            if evidence(len(accounts), window.end - window.first, expected) > MIN_EVIDENCE:
                yield Candidate(window, np.sort(arrivals.user[accounts]), expected)
