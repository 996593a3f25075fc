"""The greedy pass over all pairs by falling score, without holding all their scores.

A user gets an item if the list has room and the item has quota left. A heap holds each user's best
remaining candidate. When a user runs out of candidates the pass stops, the users who are running
low are scored again, and it goes on. So the result does not depend on the shortlists' width.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from shillbench.core.arrays import Counts, Floats, Index, Keys, Rows, positions
from shillbench.core.kernels import kernel, lean_kernel
from shillbench.core.randomness import key, mix
from shillbench.defences.cap.shortlists import (
    LOWEST,
    Pairs,
    Shortlists,
    fill,
    fill_with,
    running_low,
    tie_key,
)

SHORTLISTED = 1 << 22
"""How many candidates are held for all users together, unless that is too few for each."""
SPARE = 128
"""Each user has room for this many candidates more than twice k, at least."""
SORTED = 16
"""How many of a user's candidates are put in order at a time."""

Blocks = Callable[[Index], Iterable[tuple[Index, Floats]]]
"""From users to (positions among them, their scores), as `Fit.blocks` yields."""


def allocate(
    blocks: Blocks,
    user_keys: Keys,
    item_keys: Keys,
    seen: Rows,
    quotas: Counts,
    top_k: list[int],
    leading: Rows | None = None,
) -> Iterator[Index]:
    """For each k, users x k items, the best first. A short list ends in -1, and k is cut to items.

    The first call of `blocks` serves every k. It is for all users, or for those who have few of
    the `leading` items that a model's `Result` may give.
    """
    users, items, odd = len(user_keys), len(item_keys), np.uint64(1)
    salted = mix(user_keys, key(0, "cap", "user")), mix(item_keys, key(0, "cap", "item"))
    pairs = Pairs(salted[0] | odd, salted[1] | odd, seen)
    least = 2 * max(top_k) + SPARE

    def score(who: Index, short: Shortlists, left: Counts, lists: Index) -> None:
        for rows, scores in blocks(who):
            fill(short, who[rows], scores, pairs, left, lists)

    if leading is None:
        first = Shortlists.of(users, min(items, max(SHORTLISTED // max(users, 1), least)))
    else:
        first = Shortlists.of(users, int(np.diff(leading.start).max(initial=least)))
        fill_with(first, leading)
    too_short = positions(users)[first.length < 1.5 * max(top_k)]
    score(too_short, first, quotas, np.empty((users, 0), np.int32))
    for number, k in enumerate(top_k, 1):
        short = first if number == len(top_k) else first.copy()
        left, lists = quotas.copy(), np.full((users, min(k, items)), -1, np.int32)
        while not _give(short, pairs, left, lists) and left.any():
            low = np.flatnonzero(running_low(short, left, lists)).astype(np.int32)
            score(low, short, left, lists)
        yield lists


@kernel
def _give(short: Shortlists, pairs: Pairs, left: Counts, lists: Index) -> bool:
    """Go on with the pass. False if it stopped at a user whose shortlist ran out.

    O(log users) for each candidate tried, and O(width) for each `SORTED` of them.
    """
    users, k = lists.shape
    best, count = np.empty((users, SORTED), np.int32), np.zeros(users, np.int64)
    filled, top = (lists >= 0).sum(axis=1), np.empty(SORTED)
    # These come before any pair, so that each user first finds a candidate.
    heap = [(-np.inf, np.uint64(0), user, -1) for user in range(users) if filled[user] < k]
    while heap:
        _, _, user, place = heap[0]
        if place >= 0 and left[short.item[user, place]] > 0:
            item = short.item[user, place]
            lists[user, filled[user]], short.score[user, place] = item, -np.inf
            filled[user] += 1
            left[item] -= 1
        if filled[user] == k:
            heapq.heappop(heap)
            continue
        while count[user] and left[short.item[user, best[user, count[user] - 1]]] == 0:
            count[user] -= 1
        if not count[user]:
            count[user] = _sort_best(short, pairs, left, user, best[user], top)
        if count[user]:
            count[user] -= 1
            place = int(np.int64(best[user, count[user]]))
            tie = tie_key(pairs, user, short.item[user, place])
            heapq.heapreplace(heap, (-short.score[user, place], tie, user, place))
        elif short.is_complete[user]:
            heapq.heappop(heap)
        else:
            return False
    return True


@lean_kernel
def _sort_best(
    short: Shortlists, pairs: Pairs, left: Counts, user: int, best: Index, top: Floats
) -> int:
    """Put the places of a user's best usable candidates in `best`, the best last, and count them.

    `top` is room for their scores. O(width).
    """
    score, item, count, least = short.score[user], short.item[user], 0, LOWEST
    for place in range(np.uint64(short.length[user])):
        own = score[place]
        if (own >= least) & (left[np.uint32(item[place])] > 0):
            at, tie = count, tie_key(pairs, user, item[place])
            while at and (
                own > top[at - 1]
                or (own == top[at - 1] and tie < tie_key(pairs, user, item[best[at - 1]]))
            ):
                if at < SORTED:
                    best[at], top[at] = best[at - 1], top[at - 1]
                at -= 1
            if at < SORTED:
                best[at], top[at], count = place, own, min(count + 1, SORTED)
                least = top[-1] if count == SORTED else least
    for at in range(count // 2):
        best[at], best[count - 1 - at] = best[count - 1 - at], best[at]
    return count
