"""Kernels that find the runs of new accounts in which unusually many vote for one item.

Windows count accounts and not days, so a wave of sign-ups or a peak of traffic adds no evidence.
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Floats, Index, Rows
from shillbench.core.kernels import kernel
from shillbench.data.ratings import DAY
from shillbench.defences.burst.arrivals import Arrivals
from shillbench.defences.burst.lengths import Lengths, readiness, tally
from shillbench.defences.shared.rings import MIN_EVIDENCE, MIN_RING_SIZE

DRIFT = 2.0
"""Genuine accounts of one window may vote for an item this many times as readily as others."""
NEIGHBOURS = 3
"""A window's neighbourhood on either side is as large, or this many times larger or smaller."""
STEADY_SPAN = 4.0 * DAY
"""Tastes move further in a longer window: `DRIFT` grows with the cube root of the ratio to this."""
FEW_ACCOUNTS = 25
"""A share among fewer accounts than this is too uncertain to compare with."""


class Window(NamedTuple):
    """The accounts `first` to `end` - 1, whose votes count until `span` after their arrival."""

    item: int
    first: int
    end: int
    expected: float
    """How many of them would vote for the item, going by other new accounts."""
    span: float


class Timeline(NamedTuple):
    """Some entries of one item, by ascending time."""

    account: Index
    time: Floats

    @classmethod
    def of(cls, entries: Rows, item: int) -> "Timeline":
        own = slice(entries.start[item], entries.start[item + 1])
        order = np.argsort(entries.value[own])
        return cls(entries.column[own][order], entries.value[own][order])

    def between(self, began: float, ended: float) -> "Timeline":
        inside = slice(self.time.searchsorted(began), self.time.searchsorted(ended, "right"))
        return Timeline(self.account[inside], self.time[inside])

    def new(self, arrivals: Arrivals, window: Window) -> Index:
        """The window's accounts that made such an entry within its span of their arrival."""
        last = arrivals.time[window.end - 1] + window.span
        account, time = self.between(arrivals.time[window.first], last)
        inside = (account >= window.first) & (account < window.end)
        return account[inside & (time - arrivals.time[account] <= window.span)]


@kernel
def evidence(voters: int, accounts: int, expected: float) -> float:
    """How unlikely it is that so many of the accounts vote, in nats. O(1).

    The binomial log likelihood ratio k log(k / e) + (n - k) log((n - k) / (n - e)). Where the
    voters are few among the accounts, it tends to the Poisson one that `guard` uses.
    """
    if voters < MIN_RING_SIZE or voters <= expected:
        return 0.0
    others = accounts - voters
    rest = others * np.log(others / (accounts - expected)) if others else 0.0
    return float(voters * np.log(voters / expected) + rest)


@kernel
def windows(arrivals: Arrivals, voters: Rows, lengths: Lengths, span: float) -> list[Window]:
    """For each item, the strongest window that starts in each stretch of `span` seconds.

    `voters` has the accounts that voted within `span` of their arrival. A window needs as many
    accounts before it as it holds, because at the start of the data all accounts look new.
    O(votes x log votes) at most.
    """
    found, time = [Window(0, 0, 0, 0.0, span) for _ in range(0)], arrivals.time
    drift, cast = DRIFT * max(span / STEADY_SPAN, 1.0) ** (1 / 3), lengths.cast
    for item in range(len(voters.start) - 1):
        own = voters.column[voters.start[item] : voters.start[item + 1]]
        stop, stretch_end, best, groups = 0, -np.inf, 0.0, lengths.accounts[:0]
        for vote in range(len(own) - MIN_RING_SIZE + 1):
            began = time[own[vote]]
            while stop < len(own) and time[own[stop]] <= began + span:
                stop += 1
            first, end = arrivals.first_tied[own[vote]], arrivals.end_tied[own[stop - 1]]
            count, size = stop - vote, end - first
            if count < MIN_RING_SIZE or first < size or (vote and own[vote - 1] >= first):
                continue
            share = (len(own) - count) / (len(time) - size)
            if evidence(count, size, _expected(share, drift, first, end, cast)) <= MIN_EVIDENCE:
                continue
            share = _share_nearby(arrivals, own, first, end, share)
            if not len(groups):  # Few items get this far.
                groups = tally(lengths.group[own])
            ready = readiness(lengths.accounts, first, end, groups, vote, stop)
            expected = _expected(share, max(drift * ready, 1.0), first, end, cast)
            strength = evidence(count, size, expected)
            if strength > MIN_EVIDENCE and began > stretch_end:
                stretch_end, best = began + span, strength
                found.append(Window(item, first, end, expected, span))
            elif began <= stretch_end and strength > best:
                found[-1], best = Window(item, first, end, expected, span), strength
    return found


@kernel
def _share_nearby(arrivals: Arrivals, voters: Index, first: int, end: int, overall: float) -> float:
    """The highest share of voters among few or many accounts before, or after, or `overall`.

    So the rise or fall of an item's popularity is no burst. O(log voters).
    """
    size, share = end - first, overall
    few = 2 * FEW_ACCOUNTS
    for width in (max(size // NEIGHBOURS, few), max(size, few), size * NEIGHBOURS):
        earliest = arrivals.first_tied[max(first - width, 0)]
        latest = arrivals.end_tied[min(end + width, len(arrivals.time)) - 1]
        before = np.searchsorted(voters, first) - np.searchsorted(voters, earliest)
        after = np.searchsorted(voters, latest) - np.searchsorted(voters, end)
        share = max(share, _shrunk(before, first - earliest, overall))
        share = max(share, _shrunk(after, max(latest - end, FEW_ACCOUNTS), overall))
    return share


@kernel
def _shrunk(voters: int, accounts: int, overall: float) -> float:
    """Their share, moved towards `overall` if it is higher by little more than chance.

    Otherwise the highest of several shares is mostly noise, which `DRIFT` multiplies. The
    factor 1 - 2 / z² has the form of James and Stein's, and leaves a clear rise almost as it is.
    """
    excess, variance = voters / accounts - overall, overall * (1 - overall) / accounts
    return overall + max(excess - 2 * variance / excess, 0.0) if excess > 0 else overall


@kernel
def _expected(share: float, drift: float, first: int, end: int, cast: Counts) -> float:
    """The voters of a window if `share` of other accounts vote, and at least one. O(1).

    Each gets `drift` chances to vote, or more if they cast that many times the votes of others.
    """
    size, inside = end - first, cast[end] - cast[first]
    activity = inside / size * (len(cast) - 1 - size) / max(cast[-1] - inside, 1)
    return float(max(size * (1 - (1 - share) ** max(drift, activity)), 1.0))
