from contextlib import nullcontext
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

from shillbench.config.files import load_config
from shillbench.config.plan import Plan
from shillbench.core.arrays import positions
from shillbench.core.errors import InputError
from shillbench.data.prepare import prepare
from shillbench.data.settings import Targets
from shillbench.evaluation import clean
from shillbench.models.chiron import Chiron, ChironFit
from shillbench.models.chiron import solver as chiron_solver
from shillbench.models.chiron.graphs import Neighbours
from shillbench.models.chiron.solver import rounds
from shillbench.models.mf import Mf
from tests.samples import from_ids, random_ratings


def sides(model, ratings):
    return model.sides(ratings, Neighbours.of(ratings, model.neighbours, 0))


def written_out(model, ratings):
    """The objective as the docs state it, sharing nothing with the solver but the edges."""
    level = np.searchsorted(ratings.levels, ratings.value)
    graphs = [side.graph for side in sides(model.model_copy(update={"smoothing": 2}), ratings)]
    graphs = [
        (graph.row(), graph.column, graph.value / (2 * share) * (graph.row() < graph.column))
        for graph, share in zip(graphs, (model.lambda_, 1 - model.lambda_), strict=True)
    ]

    def objective(q, p):
        joint = q[ratings.user] * p[ratings.item]
        likelihood = np.log(joint[np.arange(len(level)), level] / joint.sum(axis=1)).sum()
        users, items = (
            weight @ ((x[a] - x[b]) ** 2).sum(axis=1)
            for x, (a, b, weight) in zip((q, p), graphs, strict=True)
        )
        penalty = model.lambda_ * users + (1 - model.lambda_) * items
        prior = (np.log(q).sum() + np.log(p).sum()) / len(ratings.levels)
        return likelihood + prior - model.smoothing * penalty

    return objective


@pytest.mark.parametrize(
    ("q", "p", "chances", "mean"),
    [
        # A generous user and a poor item: either extreme.
        ([1, 1, 1, 1, 6], [6, 1, 1, 1, 1], np.array([6, 1, 1, 1, 6]) / 15, 3),
        # A user who rates high meets an item that is rated low.
        ([1, 2, 3, 4, 5], [5, 4, 3, 2, 1], np.array([5, 8, 9, 8, 5]) / 35, 3),
        # A user of extremes and a middling item: any rating.
        ([4, 2, 1, 2, 4], [1, 2, 4, 2, 1], [0.2] * 5, 3),
        ([1, 1, 2, 2, 4], [1, 1, 1, 3, 4], np.array([1, 1, 2, 6, 16]) / 26, 113 / 26),
    ],
)
def test_probabilities_worked_by_hand(q, p, chances, mean):
    fit = ChironFit(np.array([q]) / sum(q), np.array([p]) / sum(p), np.arange(1.0, 6))
    assert fit.probabilities(positions(1), positions(1))[0] == pytest.approx(chances)
    assert fit.scores(positions(1))[0, 0] == pytest.approx(mean)


@pytest.mark.parametrize("seed", range(12))
def test_the_objective_never_falls(seed):
    rng = np.random.default_rng(seed)
    levels = range(rng.integers(2, 11))
    ratings = random_ratings(seed, density=rng.uniform(0.05, 0.9), levels=levels)
    model = Chiron(lambda_=rng.uniform(0.01, 0.99), smoothing=[0, 1, 30][seed % 3])
    # Starts near the corners of the simplex force steps to be cut short.
    start = [rng.dirichlet(np.full(len(levels), 0.3), count) + 1e-9 for count in ratings.shape]
    start = [rows / rows.sum(axis=1, keepdims=True) for rows in start]
    objective = written_out(model, ratings)
    states = list(rounds(*sides(model, ratings), *start, 1e-5))
    values = [objective(*start), *(objective(q, p) for q, p, _ in states)]
    assert all(later >= earlier - 1e-9 for earlier, later in pairwise(values))
    assert [state.objective for state in states] == pytest.approx(values[1:], abs=1e-8)
    assert np.concatenate(states[-1][:2]).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(("seed", "share"), [(0, 0.5), (1, 0.1), (2, 0.9)])
def test_it_ends_where_a_general_optimiser_does(seed, share):
    ratings = random_ratings(seed, users=12, items=8, density=1.5, levels=(1, 2, 3))
    model = Chiron(lambda_=share)
    assert all(len(side.graph.value) for side in sides(model, ratings))
    objective = written_out(model, ratings)

    def distributions(logits):
        return np.split(softmax(logits.reshape(-1, 3), axis=1), [12])

    best = minimize(lambda logits: -objective(*distributions(logits)), np.zeros(60), method="BFGS")
    fit = model.fit(ratings, seed)
    assert objective(fit.q, fit.p) == pytest.approx(-best.fun, abs=1e-3)
    exact = Chiron(lambda_=share, tolerance=1e-7).fit(ratings, seed)
    assert objective(exact.q, exact.p) == pytest.approx(-best.fun, abs=1e-6)
    assert exact.p == pytest.approx(distributions(best.x)[1], abs=1e-3)


@pytest.mark.parametrize("count", [2, 5, 9])
def test_the_tilt_s_gain_slope_and_curvature_match_their_definitions(count):
    rng = np.random.default_rng(count)
    side = sides(Chiron(), random_ratings(0, density=0.6, levels=range(count)))[0]
    levels, graph, x = side.length, side.graph, rng.dirichlet(np.ones(count), len(side.counts))
    tilt = rng.normal(size=count)
    tilted, gain = chiron_solver._tilted(levels, x, tilt)
    assert tilted == pytest.approx(softmax(np.log(x) + tilt, axis=1))
    assert gain == pytest.approx(np.log(tilted / x).sum() / count)

    jacobian = x[:, :, None] * (np.eye(count) - x[:, None])
    apart, moved = (rows[graph.row()] - rows[graph.column] for rows in (x, jacobian))
    slope = (1 / count - x).sum(axis=0) - np.einsum("e,ek,ekl->l", graph.value, apart, moved)
    assert chiron_solver._penalty(levels, graph, x)[1] == pytest.approx(slope)
    curvature = jacobian.sum(axis=0) + np.einsum("e,ejk,ejl->kl", graph.value, moved, moved)
    assert chiron_solver._curvature(side, x) == pytest.approx(curvature)


def test_rows_that_are_not_contiguous_are_refused():
    with pytest.raises(TypeError, match="C-contiguous"):
        chiron_solver._tilted((0, 0), np.full((3, 4), 0.5)[:, :2], np.zeros(2))


def test_the_best_start_wins():
    ratings = random_ratings(3)
    fits = [Chiron(starts=count, tolerance=0.5).fit(ratings, 0) for count in range(1, 9)]
    values = [written_out(Chiron(), ratings)(fit.q, fit.p) for fit in fits]
    assert values == sorted(values)
    assert values[-1] > values[0]


def test_a_fit_that_does_not_converge_is_refused(monkeypatch):
    monkeypatch.setattr(chiron_solver, "MAX_ROUNDS", 2)
    with pytest.raises(InputError, match="Raise its `tolerance`"):
        Chiron().fit(random_ratings(0), 0)


def test_levels_may_be_uneven_and_include_zero():
    ratings = random_ratings(0)
    levels = np.array([-3, 0, 0.5, 2, 10])
    fit = Chiron(smoothing=0).fit(ratings, 0)
    uneven = replace(ratings, value=levels[ratings.value.astype(int) - 1], levels=levels)
    expected = ChironFit(fit.q, fit.p, levels).scores(positions(60))
    assert Chiron(smoothing=0).fit(uneven, 0).scores(positions(60)) == pytest.approx(expected)


def test_a_continuous_scale_is_rounded_to_evenly_spaced_levels():
    ratings = from_ids(list("aabb"), list("xyxy"), [-10, 2.4, 2.6, 10])
    model = Chiron(bins=3)
    assert model.levels(ratings).tolist() == [-10, 0, 10]
    assert sides(model, ratings)[0].counts.tolist() == [[1, 1, 0], [0, 1, 1]]
    assert Chiron(bins=4).levels(ratings).tolist() == [-10, 2.4, 2.6, 10]


def test_folding_in_fits_a_user_to_their_own_ratings():
    ratings = random_ratings(0, density=0.6)
    user = ratings.user_count.argmax()
    own = ratings.where(ratings.user == user)
    fit = Chiron().fit(ratings.where(ratings.user != user), 0)
    q = fit.fold_in(own).q[user]
    expected = ChironFit(q[None], fit.p, fit.levels).probabilities(0 * own.item, own.item)
    # At the maximum, the expected count of each level meets the observed one, prior included.
    observed = np.bincount(own.value.astype(int) - 1, minlength=5)
    assert expected.sum(axis=0) + q == pytest.approx(observed + 1 / 5, abs=1e-6)


@pytest.mark.parametrize("reuses_work", [True, False])
def test_the_clean_fit_s_time_includes_the_search_for_neighbours(reuses_work, monkeypatch):
    watches = (nullcontext(SimpleNamespace(seconds=seconds)) for seconds in (5, 2, 1))
    monkeypatch.setattr(clean, "timed", lambda: next(watches))
    dataset = prepare(random_ratings(0, density=0.6), targets=Targets(count=1))
    _, times = clean.measure_clean(dataset, Chiron() if reuses_work else Mf(epochs=1), [10], 2)
    assert times == {"fit_seconds": 5 if reuses_work else 1}


def test_the_preset_plans_three_different_repeats_of_every_cell():
    plan = Plan.of(load_config([], "chiron"))
    assert len(plan.cells) == 3 * 10 * 9
    assert len({dataset.settings.seed for dataset in plan.datasets.values()}) == 3
    assert plan.config.results != load_config([])["results"]
