"""The honest causes of a burst. Each gives the number of new voters that it would account for."""

import numpy as np

from shillbench.defences.burst.arrivals import Arrivals
from shillbench.defences.burst.windows import DRIFT, NEIGHBOURS, Timeline, Window

NEW_PER_OLD = 10.0
"""A launch or a news day may bring this many new voters for each one with an older account."""
STRAY_VOTES = 2
"""So few votes beyond the usual say nothing."""


def by_news(arrivals: Arrivals, window: Window, voted: Timeline, new_per_old: float) -> float:
    """A launch, news or a season also draws older accounts.

    Their votes are counted over twice the span, since a window may hold only part of the event.
    `new_per_old` is the whole site's ratio of votes by new accounts to those by older ones.
    """
    began, length = arrivals.time[window.first] - window.span / 2, 2 * window.span
    account, time = voted.between(began - NEIGHBOURS * length, began + length)
    arrived = arrivals.time[account]
    usual = np.sum((time < began) & (time - arrived > window.span)) / NEIGHBOURS
    during = np.sum((time >= began) & (arrived < began)) - STRAY_VOTES
    excess = during - usual - 2 * np.sqrt(usual)
    return float(max(during / 2 * new_per_old, excess * max(NEW_PER_OLD, DRIFT * new_per_old)))


def by_exposure(dissenters: int, votes_per_dissent: float) -> float:
    """New accounts that are all shown an item disagree on it, as users do on the whole site."""
    return (dissenters - STRAY_VOTES) * DRIFT * votes_per_dissent


def by_onboarding(arrivals: Arrivals, window: Window, voters: int) -> float:
    """A new onboarding list changes what accounts vote for. A ring also adds to their number.

    Arrivals vary too much for that to show unless the voters are most of them. Their usual pace is
    the slower of two, so that a ring is not excused by a wave of sign-ups some time before it.
    """
    size, time, previous = window.end - window.first, arrivals.time, window.first - 1
    if 2 * voters < size:
        return 0.0
    earlier = np.minimum([size // NEIGHBOURS, size * NEIGHBOURS], previous)
    gap = np.max((time[previous] - time[previous - earlier]) / earlier)
    duration = time[window.end - 1] - time[previous]
    return voters if (size - voters / 2) * gap < duration else 0.0
