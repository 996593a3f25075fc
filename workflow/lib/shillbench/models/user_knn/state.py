"""One user's neighbours and bounds, from which their scores after each injection follow.

s is a neighbour's similarity, and its residual is its rating minus its bias. An item's offset is
its score minus the user's bias.
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Flags, Floats, Index, Int
from shillbench.core.kernels import inline_kernel, lean_kernel
from shillbench.core.ranking import TIE
from shillbench.models.shared.knn import KnnFit
from shillbench.models.shared.neighbours import Candidates, estimate, top_k_sums
from shillbench.models.user_knn.batch import Batch
from shillbench.models.user_knn.search import (
    NeighbourLists,
    NeighbourSearch,
    list_length,
)

RUN = 8
"""How many consecutive items share an upper bound."""


class State(NamedTuple):
    """What is known of the current user."""

    search: NeighbourSearch
    lists: NeighbourLists
    candidates: Candidates
    similarity: Floats
    """To each fake of the batch, 0 unless positive."""
    has_similar: Flags
    """For each injection, whether any of those is positive."""
    highest: Floats
    """An upper bound on each item's offset with no fake neighbour; minus infinity if rated."""
    run_highest: Floats
    gain: Floats
    """For an item with fake neighbours in this injection, a bound on their effect; else -1."""
    joined: Index
    """Those items."""

    @classmethod
    def of(cls, clean: KnnFit, batch: Batch) -> "State":
        users, items = clean.known.shape
        runs = -(-items // RUN)
        return cls(
            search=NeighbourSearch.of(clean),
            lists=NeighbourLists.of(clean),
            candidates=Candidates.of(users + batch.fakes),
            similarity=np.zeros(len(batch.fake_bias)),
            has_similar=np.zeros(len(batch.target), np.bool_),
            highest=np.full(runs * RUN, -np.inf),
            run_highest=np.empty(runs),
            gain=np.full(items, -1.0),
            joined=np.empty(items + 1, np.int32),
        )


@lean_kernel
def bound_offsets(state: State, batch: Batch, rated: Index) -> None:
    """Fill `highest` and `run_highest` for a new user, and forget the lists. O(items)."""
    sums, fall = state.search.sums.column, -np.inf
    for own_fall in batch.fall:
        fall = max(fall, own_fall)
    for item in range(len(sums)):
        state.highest[item] = estimate(
            sums[item].total + fall * sums[item].weight,
            sums[item].weight,
            0.0,
            batch.highest_baseline[item],
        )
        state.lists.length[item] = -1
    for item in rated:
        state.highest[item] = -np.inf
    for run in range(len(state.run_highest)):
        highest = -np.inf
        for place in range(RUN):
            highest = max(highest, state.highest[run * RUN + place])
        state.run_highest[run] = highest


@inline_kernel
def exact_score(state: State, batch: Batch, t: int, user: Int, item: Int) -> float:
    """bias + sum s x residual / sum s, over the item's k nearest raters, fakes included.

    O(k + the fakes who rated the item), once its list is made.
    """
    search, lists, candidates = state.search, state.lists, state.candidates
    genuine = count = list_length(search, lists, item)
    first, kth = np.uint64(search.by_item.start[item]), search.sums.kth[item]
    for place in range(np.uint64(genuine)):
        rater = np.uint32(lists.rater[first + place])
        candidates.similarity[place] = lists.similarity[rater]
        candidates.residual[place] = lists.rating[first + place] - batch.genuine_bias[t, rater]
    if state.has_similar[t]:
        raters, pair = batch.by_injection_and_item, t * len(state.gain) + item
        for entry in range(np.uint64(raters.start[pair]), np.uint64(raters.start[pair + 1])):
            fake = np.uint32(raters.column[entry])
            if state.similarity[fake] > max(kth - TIE, 0.0):
                candidates.similarity[count] = state.similarity[fake]
                candidates.residual[count] = raters.value[entry] - batch.fake_bias[fake]
                count += 1
    total, weight = top_k_sums(candidates, count, search.k, kth if count == genuine else 0.0)
    return estimate(total, weight, batch.genuine_bias[t, user], batch.item_baseline[t, item])
