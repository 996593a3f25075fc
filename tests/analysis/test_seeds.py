"""Intervals and tests count what all the targets of a repeat share."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.seeds import runs, winners
from tests.analysis.samples import ENDS, SEPARATE, draws, means, sample

pytestmark = pytest.mark.filterwarnings("error")


def invented_lifts(seed_effect):
    """400 repeats x 6 training seeds x 30 targets, with the targets' ids."""
    rng = np.random.default_rng(0)
    of_seed, rest = rng.normal(0, seed_effect, (400, 6, 1)), rng.normal(0, 0.02, (400, 6, 30))
    return rng.beta(2, 4, (400, 1, 30)) + of_seed + rest, np.arange(400 * 30).reshape(400, 30)


@pytest.mark.parametrize("repeats", [1, 5])
def test_copies_that_differ_in_seed_seldom_get_a_winner_and_a_real_gap_does(repeats):
    (lifts, targets), rng = invented_lifts(0.01), np.random.default_rng(1)
    targets_alone, with_seeds = winners(runs(lifts, lifts, targets, repeats, 1000, rng))
    assert targets_alone > 0.25
    assert with_seeds <= 0.05
    assert winners(runs(lifts, lifts + 0.2, targets, repeats, 300, rng))[1] > 0.9


def test_refits_widen_an_interval_and_move_no_mean():
    values = draws(30)
    refits = [sample(values[:3] + 0.1 * refit, refit=refit) for refit in range(3)]
    alone, counted = means(sample(values)).iloc[0], means(sample(values), *refits).iloc[0]
    assert counted[["units", "lift"]].equals(alone[["units", "lift"]])
    assert counted["lift_low"] < alone["lift_low"] - 0.1
    assert counted["lift_high"] > alone["lift_high"] + 0.1


@pytest.mark.parametrize(("moved", "is_wider"), [([1, 1, 1], True), ([1, -1, 0], False)])
def test_with_repeats_refits_count_what_the_targets_share(moved, is_wider):
    repeats = [sample(draws(30), seed) for seed in range(3)]
    refits = [
        sample(draws(3) + 0.1 * refit * np.array(moved), seed, refit=refit)
        for seed in range(3)
        for refit in range(3)
    ]
    added = means(*repeats, *refits)["lift_high"] - means(*repeats)["lift_high"]
    assert (added.item() > 1e-9) == is_wider


def test_refits_that_change_nothing_widen_nothing():
    refits = [sample(draws(30)[:3], refit=refit) for refit in range(3)]
    pd.testing.assert_frame_equal(means(sample(draws(30)), *refits), means(sample(draws(30))))


@pytest.mark.parametrize("own_targets", [False, True])
def test_a_pooled_interval_and_test_are_no_surer_than_the_repeats(own_targets):
    levels = [0.1, 0.5, 0.2, 0.05]
    repeats = [
        sample(level + draws(100) / 100, seed, first_target=100 * seed * own_targets)
        for seed, level in enumerate(levels)
    ]
    expected = stats.ttest_1samp([own["lift"].mean() for own in repeats], 0)
    low, high = means(*repeats)[ENDS].iloc[0]
    assert low <= expected.confidence_interval().low
    assert high >= expected.confidence_interval().high
    rows = pd.concat(repeats)
    test = SEPARATE.paired(rows.assign(value=rows["lift"], against=0.0), ["cell"])
    assert test["p_value"].item() == pytest.approx(expected.pvalue, rel=0.05)
