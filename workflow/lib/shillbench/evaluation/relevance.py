"""nDCG@k and recall@k: how well a fit's lists find the held-out ratings that users liked."""

import numpy as np

from shillbench.core.arrays import Floats, Index, Rows
from shillbench.core.kernels import kernel
from shillbench.core.ranking import TIE


@kernel
def list_quality(scores: Floats, seen: Rows, liked: Rows, top_k: Index) -> tuple[Floats, Floats]:
    """Each user's nDCG and recall for each k (users x k), or NaN for one who liked nothing.

    Gains are 0 or 1, and rank r weighs 1 / log2(r + 1). An item that is tied with others takes
    each of their ranks with equal chance. O(liked ratings x items).
    """
    users, items = scores.shape
    reach = np.zeros(items + 1)
    reach[1:] = np.cumsum(1 / np.log2(np.arange(items) + 2))
    ndcg, recall = np.zeros((users, len(top_k))), np.zeros((users, len(top_k)))
    for user in range(users):
        rivals = scores[user].copy()
        for entry in range(seen.start[user], seen.start[user + 1]):
            rivals[seen.column[entry]] = -np.inf
        count = liked.start[user + 1] - liked.start[user]
        for entry in range(liked.start[user], liked.start[user + 1]):
            score, above, through = scores[user, liked.column[entry]], 0, 0
            for item in range(items):
                above += rivals[item] - score > TIE
                through += rivals[item] - score >= -TIE
            for place, k in enumerate(top_k):
                first, last = min(above, k), min(through, k)
                ndcg[user, place] += (reach[last] - reach[first]) / (through - above)
                recall[user, place] += (last - first) / (through - above)
        for place, k in enumerate(top_k):
            ndcg[user, place] /= reach[min(count, k)]
            recall[user, place] /= count
    return ndcg, recall
