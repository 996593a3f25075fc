"""Cap the lists of a recommender of your own. Here it is random factors."""

import numpy as np

from shillbench.defences.cap.lists import capped_lists

rng = np.random.default_rng(0)
users, items = [f"u{n}" for n in range(2000)], [f"i{n}" for n in range(500)]
p, q = rng.normal(size=(2000, 8)), rng.normal(size=(500, 8))
owned = [rng.choice(500, 20, replace=False) for _ in users]
positives = np.bincount(np.concatenate(owned), minlength=500)


def scores(rows):
    block = p[rows] @ q.T
    for line, user in enumerate(rows):
        block[line, owned[user]] = -np.inf
    return block


lists = capped_lists(scores, users, items, positives, k=10)
print([items[item] for item in lists[0] if item >= 0])
