"""The processor seconds that other libraries take to fit a model and rank for all users."""

import subprocess
import tempfile
import warnings
from pathlib import Path
from time import process_time

import numpy as np
from implicit.nearest_neighbours import BM25Recommender

from benchmarks.item_to_item import implicit_lists, peer_ease
from benchmarks.oracle import SURPRISE_MODELS, surprise_algorithm, trainset
from shillbench.models.ease import Ease
from shillbench.models.item_cosine import ItemCosine
from shillbench.models.shared.positives import positives

PEERS = {"user_knn": "LensKit", "item_knn": "LensKit", "mf": "Cornac"}
SAMPLE = 100
"""Surprise fits in full. Its predict-all and sort are timed on so many users, and extrapolated."""


def references(name, dataset, fakes, python):
    """Yield each reference's name and seconds. The peers need their own `python`."""
    ratings = dataset.train.joined(fakes)
    if name in SURPRISE_MODELS:
        yield "Surprise", surprise(name, ratings, len(dataset.train.users))
    elif name == "ease":
        yield "plain closed form", median_seconds(lambda: plain_ease(ratings))
        for library in ("irspack", "Cornac") if python else ():
            yield library, peer_ease(python, library, ratings)[1]
    else:
        ours = ItemCosine()
        alike = BM25Recommender(ours.k, ours.k1, ours.b, num_threads=1)
        with warnings.catch_warnings(action="ignore"):
            yield "implicit", median_seconds(lambda: implicit_lists(alike, ratings))
    if python and name in PEERS:
        yield PEERS[name], peer(python, name, ratings)


def surprise(name, ratings, genuine):
    data, began = trainset(ratings), process_time()
    algorithm = surprise_algorithm(name).fit(data)
    fitted = process_time()
    for user in np.random.default_rng(0).choice(genuine, SAMPLE, replace=False).tolist():
        unrated = np.setdiff1d(np.arange(len(ratings.items)), ratings.item[ratings.user == user])
        pairs = [(user, item, 0.0) for item in unrated.tolist()]
        sorted(algorithm.test(pairs), key=lambda prediction: prediction.est, reverse=True)
    return fitted - began + (process_time() - fitted) * genuine / SAMPLE


def peer(python, name, ratings):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "ratings.npz")
        np.savez(file, user_id=ratings.user, item_id=ratings.item, rating=ratings.value)
        command = [python, Path(__file__).with_name("peers.py"), name, file]
        return float(subprocess.check_output(command).split()[-1])


def plain_ease(ratings):
    clicks = positives(ratings).astype(float)
    identity = np.eye(clicks.shape[1])
    inverse = np.linalg.inv((clicks.T @ clicks).toarray() + Ease().regularisation * identity)
    return np.argpartition(-(clicks @ (identity - inverse / np.diag(inverse))), 10)


def median_seconds(function):
    times = []
    for _ in range(5):
        began = process_time()
        function()
        times.append(process_time() - began)
    return np.median(times)
