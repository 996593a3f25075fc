"""The target's mean rank, which needs every item's score and so is taken on a sample of users."""

from dataclasses import replace

import numpy as np

from shillbench.core.arrays import Floats, Index
from shillbench.core.randomness import sample
from shillbench.core.ranking import TargetRanks
from shillbench.data.dataset import Dataset
from shillbench.evaluation.metrics import evaluation_set, mean_over_users
from shillbench.models.base import EvaluationSet

USERS = 100
SMALL_DATASET = 250_000
"""Up to this many pairs of a measured user and an item, every list is scored in full."""


def is_small(dataset: Dataset) -> bool:
    return len(dataset.audience) * len(dataset.train.items) <= SMALL_DATASET


def ranked_users(dataset: Dataset, everyone: bool) -> EvaluationSet:
    """The users for whom targets are ranked among all items. They are the same in every fit."""
    users = dataset.audience
    if not everyone:
        users = users[sample(dataset.train.user_keys[users], USERS, dataset.seed, "ranks")]
    # The sample's own held-out pairs are of no use here.
    nothing = dataset.test.where(np.zeros(len(dataset.test), np.bool_))
    sampled = replace(dataset, audience=users, test=nothing)
    return evaluation_set(sampled, [len(dataset.train.items)])


def mean_rank(
    dataset: Dataset, ranked: EvaluationSet, targets: Index, ranks: TargetRanks
) -> Floats:
    """Each target's place among a user's unrated items, from 1. Tied items share their places."""
    mean, _ = mean_over_users(dataset, ranked, targets)
    return mean(ranks.above + (ranks.tied + 1) / 2)
