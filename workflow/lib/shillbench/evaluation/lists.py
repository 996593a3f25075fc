"""The quality of whole top-k lists: nDCG, recall, and the share of the catalogue in them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Flags, Floats, Index, Rows
from shillbench.core.kernels import kernel, lean_kernel
from shillbench.core.ranking import TIE, count_higher, cumulative_discounts
from shillbench.core.storage import Columns
from shillbench.evaluation.chance import lucky_ndcg
from shillbench.models.base import EvaluationSet, Fit, Result, result_of


class Tally(NamedTuple):
    """What the lists of each k hold. Where ties are broken at random, these are expectations."""

    gain: Floats
    """Users x k: the DCG of the liked held-out items."""
    hits: Floats
    """Users x k: how many of those items are listed."""
    listed: Floats
    """k x items: how many lists hold the item."""
    unlisted: Floats
    """k x items: the chance that none does."""


def judge_lists(
    fit: Fit,
    eval_set: EvaluationSet,
    targets: Index,
    top_k: list[int],
    luck: bool = False,
    groups: Mapping[str, Flags] | None = None,
) -> tuple[Result, Columns]:
    """A fit's result, and its `list_figures`, from one pass over all scores."""
    liked = eval_set.held_out.liked().by_user.take(eval_set.users)
    items = len(eval_set.held_out.items)
    lengths, discounts = np.minimum(top_k, items).astype(np.int32), cumulative_discounts(items)
    gain, hits = np.zeros((2, len(eval_set.users), len(top_k)))
    tally = Tally(gain, hits, np.zeros((len(top_k), items)), np.ones((len(top_k), items)))

    def judged_blocks() -> Iterator[tuple[Index, Floats]]:
        for rows, scores in fit.blocks(eval_set.users, items):
            _tally(scores, rows, eval_set.seen, liked, lengths, discounts, tally)
            yield rows, scores

    result = result_of(judged_blocks(), eval_set, targets)._replace(flagged=fit.flagged)
    return result, list_figures(tally, eval_set, top_k, luck, groups)


def list_figures(
    tally: Tally,
    eval_set: EvaluationSet,
    top_k: list[int],
    luck: bool = False,
    groups: Mapping[str, Flags] | None = None,
) -> Columns:
    """Each figure of the lists, for each k.

    nDCG and recall are means over the users who have a liked held-out rating. With `luck`, the
    figures include `ndcg_chance_high`. Each of `groups` of items gets its share of all the places.
    """
    liked, items = eval_set.held_out.liked().by_user, len(eval_set.held_out.items)
    lengths, discounts = np.minimum(top_k, items), cumulative_discounts(items)
    counts, unrated = np.diff(liked.start)[eval_set.users], items - np.diff(eval_set.seen.start)
    ndcg, recall, listed = tally.gain[counts > 0], tally.hits[counts > 0], tally.listed
    candidates = unrated[counts > 0, None]
    counts = counts[counts > 0, None]
    ideal = discounts[np.minimum(counts, lengths)]
    by_chance = counts / candidates * discounts[np.minimum(candidates, lengths)]
    nothing = np.full(len(top_k), np.nan)
    per_user = {"ndcg": ndcg / ideal, "recall": recall / counts, "ndcg_chance": by_chance / ideal}
    figures = {name: own.mean(axis=0) if len(own) else nothing for name, own in per_user.items()}
    spread = per_user["ndcg"].std(axis=0, ddof=1) if len(counts) > 1 else nothing
    figures["ndcg_se"] = spread / np.sqrt(max(len(counts), 1))
    if luck:
        pairs, high = liked.take(eval_set.users), nothing.copy()
        for place, k in enumerate(lengths.tolist() if len(counts) else []):
            weights = np.bincount(pairs.column, np.repeat(1 / ideal[:, place], counts[:, 0]), items)
            mean = figures["ndcg_chance"][place]
            high[place] = lucky_ndcg(
                listed[place], weights.astype(np.float64), np.diff(discounts[: k + 1]), mean
            )
        figures["ndcg_chance_high"] = high
    places = np.minimum(unrated[:, None], lengths).sum(axis=0).clip(min=1)
    figures |= {name: listed[:, own].sum(axis=1) / places for name, own in (groups or {}).items()}
    return figures | {"coverage": 1 - tally.unlisted.mean(axis=1)}


@kernel
def _tally(
    scores: Floats,
    rows: Index,
    seen: Rows,
    liked: Rows,
    top_k: Index,
    discounts: Floats,
    tally: Tally,
) -> None:
    """Add the lists of a block of users, who are `rows` of `seen`, `liked` and the tally.

    A liked item that is tied with others takes each of their ranks with equal chance.
    O(liked ratings x items), plus `_count_listed` for each user and k.
    """
    own, heap = np.empty(scores.shape[1]), np.empty(scores.shape[1])
    for line, row in enumerate(rows):
        for item in range(len(own)):
            own[item] = scores[line, item]
        for entry in range(seen.start[row], seen.start[row + 1]):
            own[seen.column[entry]] = -np.inf
        for entry in range(liked.start[row], liked.start[row + 1]):
            above, through = count_higher(own, own[liked.column[entry]])
            for place, k in enumerate(top_k):
                first, last = min(above, k), min(through, k)
                tally.gain[row, place] += (discounts[last] - discounts[first]) / (through - above)
                tally.hits[row, place] += (last - first) / (through - above)
        for place, k in enumerate(top_k):
            _count_listed(own, heap[:k], tally.listed[place], tally.unlisted[place])


@lean_kernel
def _count_listed(scores: Floats, best: Floats, listed: Floats, unlisted: Floats) -> None:
    """Add one list to the expected number that hold each item, and to its chance to be in none.

    `best` is room for a heap of the k highest scores. Items that tie for the last places share
    them. O(items x log k) at worst.
    """
    k = len(best)
    for place in range(k):
        best[place] = -np.inf
    for item in range(len(scores)):
        if scores[item] > best[0]:
            place, child = 0, 1
            while child < k:
                child += child + 1 < k and best[child + 1] < best[child]
                if best[child] >= scores[item]:
                    break
                best[place], place, child = best[child], child, 2 * child + 1
            best[place] = scores[item]
    last = best[0]
    above, through = count_higher(scores, last)
    for item in range(len(scores)):
        if scores[item] - last >= -TIE:
            chance = 1.0 if scores[item] - last > TIE else min((k - above) / (through - above), 1.0)
            listed[item] += chance
            unlisted[item] *= 1 - chance
