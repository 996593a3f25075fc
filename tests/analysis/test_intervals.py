import numpy as np
import pytest
from scipy import stats

from benchmarks.intervals import shipped
from shillbench.analysis.intervals import Sample, dirichlet
from tests.analysis.samples import ENDS, TOGETHER, draws, means, sample

pytestmark = pytest.mark.filterwarnings("error")


def ends(values, weight):
    figures = (len(values), values.mean(), values.var(ddof=1), values.min(), values.max())
    return [float(end) for end in dirichlet(Sample(*figures), (0, 1), (weight, weight))]


@pytest.mark.parametrize("hits", [0, 1, 7, 19, 20])
def test_with_full_weights_zeros_and_ones_get_clopper_and_pearsons_interval(hits):
    expected = stats.binomtest(hits, 20).proportion_ci()
    assert ends(1.0 * (np.arange(20) < hits), 1) == pytest.approx(list(expected), abs=1e-9)


def test_the_closed_form_agrees_with_dirichlet_draws():
    values = draws(15) ** 2
    weights = np.random.default_rng(0).dirichlet([*np.ones(15), 0.5], 200_000)
    expected = [np.quantile(weights @ [*values, end], q) for end, q in ((0, 0.025), (1, 0.975))]
    assert ends(values, 0.5) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("figure", ["hit_ratio", "lift", "prediction_shift"])
@pytest.mark.parametrize("value", [0.0, 0.3, 1.0])
def test_targets_that_all_agree_still_leave_room(figure, value):
    (low,), (high,) = shipped(np.full((1, 30), value), figure, "push", 4.0)
    assert low <= value <= high
    assert 0.02 < high - low < 0.2


def test_repeats_that_all_agree_still_leave_room():
    repeats = [sample(np.zeros(20), seed) for seed in range(3)]
    assert means(*repeats, design=TOGETHER)["lift_high"].item() > 0.1


def test_a_nukes_interval_mirrors_a_pushs():
    push = means(sample(draws(10) / 10))[ENDS].iloc[0].to_numpy()
    nuke = means(sample(-draws(10) / 10, intent="nuke"))[ENDS].iloc[0].to_numpy()
    assert nuke == pytest.approx(-push[::-1])


def test_the_shifts_interval_scales_with_the_ratings():
    values = draws((1, 10))
    doubled = shipped(2 * values, "prediction_shift", "push", 8.0)
    assert np.ravel(doubled) == pytest.approx(
        2 * np.ravel(shipped(values, "prediction_shift", "push", 4.0))
    )


@pytest.mark.parametrize("size", [10, 20, 50])
@pytest.mark.parametrize("figure", ["hit_ratio", "lift"])
def test_intervals_hold_where_a_few_targets_carry_the_mean(figure, size):
    values = np.random.default_rng(size).beta(0.05, 0.45, (2000, size))
    low, high = shipped(values, figure, "push", 4.0)
    assert np.mean((low > 0.1) | (high < 0.1)) < 0.07
