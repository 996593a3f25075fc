"""The definition of capped lists, written for clarity alone."""

import numpy as np

from shillbench.core.randomness import id_keys, key, mix


def greedy_pass(scores, users, items, quotas, k):
    user_keys, item_keys = (
        mix(id_keys(map(str, ids)), key(0, "cap", side)) | np.uint64(1)
        for ids, side in ((users, "user"), (items, "item"))
    )
    with np.errstate(over="ignore"):
        rounded = np.rint(scores * (1 / 1e-9))
    lists, left = [[] for _ in users], list(quotas)
    for pair in np.lexsort((np.outer(user_keys, item_keys).ravel(), -rounded.ravel())):
        user, item = divmod(pair, len(items))
        if scores[user, item] > -np.inf and len(lists[user]) < k and left[item]:
            lists[user].append(item)
            left[item] -= 1
    return np.array([own + [-1] * (k - len(own)) for own in lists])
