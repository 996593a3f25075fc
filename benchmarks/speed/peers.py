"""Print the processor seconds that the fastest peer takes to fit one model and rank for all users.

references.py runs this in the peers' own environment: python peers.py MODEL RATINGS.npz
"""

import sys
from time import process_time

import numpy as np
import pandas as pd


def lenskit(name, frame):
    from lenskit.data import ItemList, RecQuery, from_interactions_df
    from lenskit.knn import ItemKNNScorer, UserKNNScorer

    data = from_interactions_df(frame)
    scorer = {"user_knn": UserKNNScorer, "item_knn": ItemKNNScorer}[name](max_nbrs=40)
    everything = ItemList.from_vocabulary(data.items)
    # Called directly, which is faster than LensKit's pipeline. Histories are looked up beforehand.
    queries = [RecQuery(user_id=user, user_items=data.user_row(user)) for user in data.users.ids()]
    began = process_time()
    scorer.train(data)
    for query in queries:
        np.argpartition(-scorer(query, everything).scores(), 10)
    return process_time() - began


def cornac(name, frame):
    from cornac.data import Dataset
    from cornac.models import MF

    data = Dataset.from_uir(list(frame.itertuples(index=False)), seed=0)
    seconds = []
    for _ in range(5):
        began = process_time()
        model = MF(k=100, max_iter=20, learning_rate=0.005, lambda_reg=0.02, seed=0).fit(data)
        for user in range(data.num_users):
            np.argpartition(-model.score(user), 10)
        seconds.append(process_time() - began)
    return np.median(seconds)


if __name__ == "__main__":
    name, file = sys.argv[1:]
    print((cornac if name == "mf" else lenskit)(name, pd.DataFrame(dict(np.load(file)))))
