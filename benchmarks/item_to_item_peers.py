"""Fit a peer's EASE for each regularisation, and save each user's ten best unrated items.

item_to_item.py runs this in the peers' own environment, with the arguments PEER IN OUT VALUE...
"""

import sys
from time import process_time

import numpy as np
from scipy import sparse


def irspack(clicks):
    from irspack import DenseSLIMRecommender

    users = np.arange(clicks.shape[0])
    return lambda value: DenseSLIMRecommender(clicks, reg=value).learn().get_score(users)


def cornac(clicks):
    from cornac.data import Dataset
    from cornac.models import EASE

    users, items = ({n: n for n in range(count)} for count in clicks.shape)
    entries = (*clicks.nonzero(), clicks.data)
    data = Dataset(len(users), len(items), users, items, entries)

    def scores(value):
        # By default it drops the negative weights, which makes it another model.
        model = EASE(lamb=value, posB=False, verbose=False).fit(data)
        return np.vstack([model.score(user) for user in users])

    return scores


if __name__ == "__main__":
    peer, source, destination, *values = sys.argv[1:]
    clicks = sparse.load_npz(source)
    fit = {"irspack": irspack, "Cornac": cornac}[peer](clicks)
    lists, seconds = [], []
    for value in values:
        began = process_time()
        scores = np.asarray(fit(float(value)))
        scores[clicks.nonzero()] = -np.inf
        best = np.argpartition(-scores, 10)[:, :10]
        lists.append(np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1))
        seconds.append(process_time() - began)
    np.savez(destination, lists=lists, seconds=np.median(seconds))
