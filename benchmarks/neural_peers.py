"""Print a peer's nDCG@10 and processor seconds after more and more epochs, as JSON.

neural.py runs this in the peers' own environment: python neural_peers.py SPLIT.npz RUN SECONDS
The seconds are those of the epochs so far and of one ranking. Loading the data is not counted.
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

PAPER = {"k": 200, "autoencoder_structure": [600], "beta": 0.2}
LARGE = {"learning_rate": 0.03, "n_layers": 3, "train_batch_size": 32768}
OUR_PENALTY = {"learning_rate": 0.1, "reg_weight": 0.001, "require_pow": True}
FASTER = {"learning_rate": 0.005, "train_batch_size": 8192}
RUNS = {
    "lightgcn": {
        "RecBole": ("LightGCN", {}),
        "RecBole, rate 0.01": ("LightGCN", {"learning_rate": 0.01, "n_layers": 3}),
        "RecBole, large batches": ("LightGCN", LARGE),
        "RecBole, our penalty": ("LightGCN", LARGE | OUR_PENALTY),
    },
    "mult_vae": {
        "RecBole": ("MultiVAE", {}),
        "RecBole, batches of 256": ("MultiVAE", {"train_batch_size": 256}),
        "Cornac": ("VAECF", {}),
        "Cornac, the paper's sizes": ("VAECF", PAPER),
    },
    "neumf": {
        "RecBole": ("NeuMF", {}),
        "RecBole, rate 0.005": ("NeuMF", FASTER),
        "RecBole, weight decay": ("NeuMF", FASTER | {"weight_decay": 1e-5}),
        "Cornac": ("NeuMF", {"backend": "pytorch"}),
    },
}


def ndcg(scores, split):
    """nDCG@10 over the users with a held-out click. neural.py judges our scores by it too."""
    scores, wanted = scores.copy(), np.zeros(scores.shape, bool)
    scores[*split["train"]], wanted[*split["test"]] = -np.inf, True
    top = np.argpartition(-scores, 10)[:, :10]
    top = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1)), 1)
    discounts, counts = 1 / np.log2(np.arange(2, 12)), wanted.sum(axis=1)
    gains = np.take_along_axis(wanted, top, 1) @ discounts
    return float(np.mean((gains / discounts.cumsum()[np.minimum(counts, 10) - 1])[counts > 0]))


def recbole(name, settings, split):
    """A function that trains for one more epoch, and one that gives all scores."""
    import scipy.sparse
    import torch

    # RecBole 1.2.1 uses names that numpy and scipy have since removed.
    vars(np).update(float_=np.float64, complex_=np.complex128, unicode_=np.str_)
    scipy.sparse.dok_matrix._update = lambda matrix, entries: matrix._dict.update(entries)
    from recbole.config import Config
    from recbole.data import create_dataset, data_preparation
    from recbole.data.interaction import Interaction
    from recbole.utils import get_model, get_trainer, init_seed

    Path("split").mkdir()
    for part in ("train", "test"):
        header = "user_id:token\titem_id:token"
        np.savetxt(f"split/split.{part}.inter", split[part].T, "%d", "\t", "\n", header, "", "")
    given = {"data_path": ".", "benchmark_filename": ["train", "test", "test"], "epochs": 1}
    config = Config(name, "split", config_dict=given | {"use_gpu": False} | settings)
    init_seed(0, True)
    data = create_dataset(config)
    train = data_preparation(config, data)[0]
    model = get_model(name)(config, train.dataset)
    trainer = get_trainer(config["MODEL_TYPE"], name)(config, model)
    users, items = (data.field2id_token[side][1:].astype(int) for side in ("user_id", "item_id"))
    every_item = torch.arange(data.item_num)

    def rows(block):
        if name != "NeuMF":
            return model.full_sort_predict(Interaction({"user_id": block}))
        pairs = torch.cartesian_prod(block, every_item).T
        return model.predict(Interaction({"user_id": pairs[0], "item_id": pairs[1]}))

    @torch.no_grad()
    def scores():
        model.eval()
        blocks = torch.arange(1, data.user_num).split(2 if name == "NeuMF" else 1000)
        found = torch.cat([rows(block).view(len(block), -1) for block in blocks])
        return users, items, found[:, 1:].numpy()

    return lambda: trainer.fit(train, verbose=False, saved=False), scores


def cornac_curve(name, settings, split, note):
    """Cornac starts afresh in each `fit`, so `note` is called from its iterator over the data."""
    import cornac

    data = cornac.data.Dataset.from_uir([(*pair, 1) for pair in split["train"].T.tolist()], seed=0)
    epochs = {"n_epochs" if name == "VAECF" else "num_epochs": 10**6}
    model = getattr(cornac.models, name)(seed=0, verbose=False, **epochs, **settings)
    iterator = "user_iter" if name == "VAECF" else "uir_iter"
    batches = getattr(data, iterator)

    def scores():
        found = np.array([model.score(user) for user in range(data.num_users)])
        return list(data.uid_map), list(data.iid_map), found

    def one_epoch(*args, **options):
        yield from batches(*args, **options)
        note(scores)

    setattr(data, iterator, one_epoch)
    model.fit(data)


class Curve:
    """Ends the process when the time is spent, or twice the best epoch has brought no gain."""

    def __init__(self, split, seconds, first=1):
        self.split, self.limit, self.next = split, seconds, first
        self.points, self.epoch, self.seconds, self.since = [], 0, 0, process_time()

    def note(self, scores):
        self.epoch += 1
        self.seconds += process_time() - self.since
        if self.epoch >= self.next or self.seconds > self.limit:
            began, table = process_time(), np.full(self.split["shape"], -1e30, np.float32)
            users, items, found = scores()
            np.argpartition(-found, 10)
            seconds = self.seconds + process_time() - began
            table[np.ix_(users, items)] = found
            self.points.append((ndcg(table, self.split), seconds, self.epoch))
            self.next = 1.2 * self.epoch
            spent = self.seconds > self.limit
            if spent or (self.epoch >= 2 * max(self.points)[2] + 5 and self.seconds > 15):
                print(json.dumps({"points": self.points, "cut_short": spent}))
                sys.exit()
        self.since = process_time()


def main():
    file, (model, run), seconds = sys.argv[1], sys.argv[2].split(":"), float(sys.argv[3])
    del sys.argv[1:]  # RecBole reads them.
    split, (name, settings) = dict(np.load(file)), RUNS[model][run]
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        if run.startswith("Cornac"):
            import cornac  # noqa: F401
            import torch._dynamo  # noqa: F401  The first optimizer would import it on the clock.

            cornac_curve(name, settings, split, Curve(split, seconds).note)
        else:
            one_epoch, scores = recbole(name, settings, split)
            # To rank with NeuMF takes as long as ten epochs.
            curve = Curve(split, seconds, first=8 if name == "NeuMF" else 1)
            while True:
                one_epoch()
                curve.note(scores)


if __name__ == "__main__":
    main()
