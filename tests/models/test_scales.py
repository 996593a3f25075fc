"""The rating models on scales that are far wider than 1-5, or far from 0."""

from dataclasses import replace

import numpy as np
import pytest

from shillbench.core.arrays import positions
from shillbench.core.components import built_in
from shillbench.models.base import Model
from tests.samples import random_ratings, split

MODELS = built_in(Model)
each_scale = pytest.mark.parametrize(
    ("bottom", "top"), [(0, 100), (-10, 10), (1, 12), (1000, 1005), (90, 100), (-1005, -1000)]
)


def scores_in_stars(name, stars, bottom, top):
    """Fit on the given scale, with every seventh user folded in, and map the scores to 1-5."""
    unit = (top - bottom) / 4
    value, levels = (bottom + unit * (old - 1) for old in (stars.value, stars.levels))
    ratings, out = replace(stars, value=value, levels=levels), stars.user % 7 == 0
    fit = MODELS[name]().fit(ratings.where(~out), 0).fold_in(ratings.where(out))
    return 1 + (fit.scores(positions(len(stars.users))) - bottom) / unit


@each_scale
@pytest.mark.parametrize("name", ["mf", "robust_mf", "pmf", "bpmf", "chiron"])
def test_the_scores_are_those_of_five_stars(name, bottom, top):
    stars = random_ratings(0, density=0.6)
    expected = scores_in_stars(name, stars, 1, 5)
    np.testing.assert_allclose(scores_in_stars(name, stars, bottom, top), expected, atol=1e-4)


@each_scale
def test_nmf_is_as_accurate_as_on_five_stars(bottom, top):
    train, test = split(random_ratings(0, users=200, items=80, density=1), 0.2, 0)
    tables = (scores_in_stars("nmf", train, *scale) for scale in ((1, 5), (bottom, top)))
    usual, ours = (np.mean((t[test.user, test.item] - test.value) ** 2) ** 0.5 for t in tables)
    assert ours < 1.05 * usual


@pytest.mark.parametrize("name", ["mf", "robust_mf", "pmf", "nmf"])
def test_a_single_large_level_is_predicted(name):
    ratings = random_ratings(0, density=2, levels=[1000])
    assert MODELS[name]().fit(ratings, 0).scores(positions(60)) == pytest.approx(1000, abs=2)
